// The few Java classes that a script may use, and the packages that lead to them.
(native, Error) => {
  class BpmnError extends Error {
    constructor(code, message) {
      if (code == null || code === "") throw new TypeError("a BpmnError needs an error code");
      super(message ?? undefined);
      this.errorCode = String(code);
    }
    getErrorCode() {
      return this.errorCode;
    }
    getMessage() {
      return Object.hasOwn(this, "message") ? String(this.message) : null;
    }
  }
  function ArrayList(from) {
    return native.lend(typeof from === "object" ? Array.from(from) : []);
  }
  function HashMap(from) {
    return native.lend(typeof from === "object" ? { ...from } : {});
  }
  function javaClass(name) {
    if (name === "java.util.ArrayList" || name === "java.util.LinkedList") return ArrayList;
    if (name === "java.util.HashMap" || name === "java.util.LinkedHashMap") return HashMap;
    if (["camunda", "operaton"].some(maker => name === `org.${maker}.bpm.engine.delegate.BpmnError`)) return BpmnError;
    throw new Error(
      `Java classes are not available, apart from BpmnError, lists and maps; rewrite the use of ${name} in JavaScript`,
    );
  }
  const javaPackage = path =>
    new Proxy(
      function () {
        javaClass(path);
      },
      {
        get(_, name) {
          if (typeof name === "symbol") return () => javaClass(path);
          const inner = path ? `${path}.${name}` : name;
          return name[0] < "a" ? javaClass(inner) : javaPackage(inner);
        },
      },
    );
  return { BpmnError, javaClass, javaPackage };
};

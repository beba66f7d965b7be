// Builds what a script sees around the callbacks in `native`, and returns the helpers that those need.
(native, source, now) => {
  const define = (object, name, value) =>
    Object.defineProperty(object, name, { value, writable: true, configurable: true });

  // A promise's executor and a stack hook would swallow the interrupt that enforces the limits.
  delete Promise.prototype.constructor;
  delete Error["prepareStackTrace"];
  for (const name of ["Promise", "queueMicrotask", "InternalError"]) delete globalThis[name];

  // QuickJS cannot be interrupted within these, and they visit every index of an array, however few items it has.
  const { apply } = Reflect;
  const admit = array => {
    const length = array?.length;
    if (length > 1000) native.admit(+length);
  };
  for (const name of "join reverse sort slice splice shift unshift copyWithin concat flat flatMap".split(" ")) {
    const builtIn = Array.prototype[name];
    define(Array.prototype, name, function (...values) {
      admit(this);
      if (name === "concat") values.forEach(admit);
      return apply(builtIn, this, values);
    });
  }

  // Java objects stay outside, behind proxies. A list also has the methods of an array.
  const ids = new WeakMap();
  const method =
    (id, name) =>
    (...values) =>
      native.call(id, name, values);
  const iterator = list => {
    let at = 0;
    return { hasNext: () => at < list.size(), next: () => list.get(at++) };
  };
  function object(id, shape) {
    const isList = shape === "list";
    const has = key => typeof key === "string" && native.has(id, key);
    /** @type {any} */
    const proxy = new Proxy(isList ? [] : {}, {
      get(target, key) {
        if (isList && key === "iterator") return () => iterator(proxy);
        if (key === "toJSON") return shape === "json" ? () => proxy.mapTo("") : undefined;
        const inherited = typeof key === "symbol" || (key in target && key !== "length" && key !== "toString");
        return inherited ? target[key] : native.get(id, key);
      },
      set: (_, key, value) => (native.set(id, key, value), true),
      deleteProperty(_, key) {
        if (isList) throw new TypeError("cannot delete from a list; call remove()");
        native.call(id, "remove", [key]);
        return true;
      },
      has: (target, key) => key in target || has(key),
      ownKeys: target => native.keys(id).concat(Reflect.ownKeys(target)),
      getOwnPropertyDescriptor: (target, key) =>
        has(key)
          ? { get: () => native.get(id, key), enumerable: true, configurable: true }
          : Reflect.getOwnPropertyDescriptor(target, key),
    });
    ids.set(proxy, id);
    return proxy;
  }

  /** @type {[Function, string][]} */
  const javaMethods = [
    [String, "equals compareTo compareToIgnoreCase equalsIgnoreCase contentEquals contains isEmpty isBlank"],
    [String, "matches replaceFirst strip stripLeading stripTrailing getBytes hashCode"],
    [Number, "equals compareTo intValue longValue doubleValue"],
    [Boolean, "equals booleanValue"],
    [Date, "equals compareTo before after"],
  ];
  for (const [type, names] of javaMethods) {
    for (const name of names.split(" ")) {
      define(type.prototype, name, function (...values) {
        return native.callOn(this, name, values);
      });
    }
  }

  // Compiling is most of a short run, so these parts wait until they are used. By then a script may have other globals.
  const own = { Date, Error, Proxy };
  let loadedClock, loadedJava;
  const clock = () => (loadedClock ??= native.clock()(native, now, own.Date, own.Proxy));
  const java = () => (loadedJava ??= native.java()(native, own.Error));
  Object.defineProperty(globalThis, "Date", {
    get: clock,
    set(value) {
      define(globalThis, "Date", value);
    },
  });
  const packages = { __proto__: null, java: "java", javax: "javax", org: "org", com: "com", Packages: "" };

  const ignore = () => {};
  const spin = name => value => (ids.has(value) && value.toJSON ? value : native.spin(name, value));
  Math.random = native.random;
  Object.assign(globalThis, {
    S: spin("S"),
    XML: value => native.spin("XML", value),
    JSON: Object.assign(spin("JSON"), { parse: JSON.parse, stringify: JSON.stringify }),
    Java: { type: name => java().javaClass(name), from: list => Array.from(list) },
    print: ignore,
    console: { log: ignore, debug: ignore, info: ignore, warn: ignore, error: ignore },
  });

  // A name is what the script assigned, else a global, else a process variable, else a Java package.
  // `var x` declares a global without a value, which must not hide the variable.
  const locals = { __proto__: null };
  const variables = new Proxy(
    {},
    {
      has: (_, name) =>
        name in globalThis
          ? globalThis[name] === undefined && name !== "undefined"
          : name in packages || native.exists(name),
      get(_, name) {
        if (typeof name === "symbol") return undefined;
        return name in packages && !native.exists(name) ? java().javaPackage(packages[name]) : native.variable(name);
      },
      set: (_, name, value) => Reflect.set(locals, name, value),
    },
  );
  define(globalThis, "$paraf", { variables, locals, source });

  return {
    object,
    method,
    date: millis => new (clock())(millis),
    id: value => ids.get(value),
    bpmnError: thrown =>
      loadedJava && thrown instanceof loadedJava.BpmnError ? [thrown.getErrorCode(), thrown.getMessage()] : null,
    classify(value) {
      if (ids.has(value)) return ["lent", ids.get(value)];
      if (Array.isArray(value)) return ["list", value];
      if (value instanceof own.Date) return ["date", value.getTime()];
      if (value instanceof Set) return ["list", [...value]];
      if (value instanceof Map) return ["map", Object.fromEntries(value)];
      if (value instanceof Error || value instanceof RegExp) return ["plain", String(value)];
      const boxed = value instanceof String || value instanceof Number || value instanceof Boolean;
      return boxed ? ["plain", value.valueOf()] : ["map", value];
    },
  };
};

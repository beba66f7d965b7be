// Makes Date independent of the machine: the time is the engine's, and local time is UTC.
now => {
  const { prototype, parse, UTC } = Date;
  for (const unit of ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"]) {
    prototype[`get${unit}`] = prototype[`getUTC${unit}`];
    prototype[`set${unit}`] = prototype[`setUTC${unit}`];
  }
  prototype.getDay = prototype.getUTCDay;
  prototype.getTimezoneOffset = () => 0;
  prototype.getYear = function () {
    return this.getFullYear() - 1900;
  };
  delete prototype.setYear;

  const printer = layout =>
    function () {
      return this.toUTCString().replace(/^(\w+), (\d+) (\w+) (\S+) (\S+) GMT$/, layout);
    };
  prototype.toString = prototype.toLocaleString = printer("$1 $3 $2 $4 $5 GMT+0000");
  prototype.toDateString = prototype.toLocaleDateString = printer("$1 $3 $2 $4");
  prototype.toTimeString = prototype.toLocaleTimeString = printer("$5 GMT+0000");

  const hasZone = text => /^[\d-]+$|Z$|GMT|UT|[ECMPW]E?[SD]?T\b|:[\d.]+\s*[+-]\d/.test(text);
  Date.parse = text => parse(hasZone(text) ? text : text + (/\dT\d/.test(text) ? "Z" : " GMT"));
  Date.now = () => now;

  const instant = parts => {
    if (parts.length !== 1) return parts.length ? UTC(...parts) : now;
    return typeof parts[0] === "string" ? Date.parse(parts[0]) : parts[0];
  };
  globalThis.Date = prototype.constructor = new Proxy(Date, {
    construct: (target, parts, subclass) => Reflect.construct(target, [instant(parts)], subclass),
    apply: target => new target(now).toString(),
  });
}

// Makes Date independent of the machine: the time and the zone are the engine's. Returns the Date to use.
(native, now, Date, Proxy) => {
  const Native = Date;
  const { prototype, parse, UTC } = Native;
  const { getTime, setTime } = prototype;

  // A date whose UTC fields are the local fields of another.
  const local = date => new Native(native.toLocal(getTime.call(date)));
  for (const unit of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds", "Milliseconds"]) {
    const [get, set] = [prototype[`getUTC${unit}`], prototype[`setUTC${unit}`]];
    prototype[`get${unit}`] = function () {
      return get.call(local(this));
    };
    if (!set) continue;
    prototype[`set${unit}`] = function (...fields) {
      return setTime.call(this, native.fromLocal(set.apply(local(this), fields)));
    };
  }
  prototype.getTimezoneOffset = function () {
    return (getTime.call(this) - getTime.call(local(this))) / 60000;
  };
  prototype["getYear"] = function () {
    return this.getFullYear() - 1900;
  };
  delete prototype["setYear"];

  const offset = behind => {
    const digits = Math.trunc(Math.abs(behind) / 60) * 100 + Math.trunc(Math.abs(behind) % 60);
    return (behind > 0 ? "-" : "+") + String(digits).padStart(4, "0");
  };
  const printer = layout =>
    function () {
      const filled = layout.replace("GMT", "GMT" + offset(this.getTimezoneOffset()));
      return local(this)
        .toUTCString()
        .replace(/^(\w+), (\d+) (\w+) (\S+) (\S+) GMT$/, filled);
    };
  prototype.toString = prototype.toLocaleString = printer("$1 $3 $2 $4 $5 GMT");
  prototype.toDateString = prototype.toLocaleDateString = printer("$1 $3 $2 $4");
  prototype.toTimeString = prototype.toLocaleTimeString = printer("$5 GMT");

  // JavaScript reads an ISO date without a time as UTC.
  const hasZone = text => /^[\d-]+$|Z$|GMT|UT|[ECMPW]E?[SD]?T\b|:[\d.]+\s*[+-]\d/.test(text);
  Date.parse = text =>
    hasZone(text) ? parse(text) : native.fromLocal(parse(text + (/\dT\d/.test(text) ? "Z" : " GMT")));
  Date.now = () => now;

  const instant = parts => {
    if (parts.length !== 1) return parts.length ? native.fromLocal(UTC.apply(null, parts)) : now;
    return typeof parts[0] === "string" ? Date.parse(parts[0]) : parts[0];
  };
  prototype.constructor = new Proxy(Date, {
    construct: (target, parts, subclass) => Reflect.construct(target, [instant(parts)], subclass),
    apply: target => new target(now).toString(),
  });
  return prototype.constructor;
};

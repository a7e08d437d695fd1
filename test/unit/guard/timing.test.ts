import { expect, test } from "vitest";
import { nextOpening } from "../../../src/guard/timing.ts";

const berlin = (schedule, duration = "4h") => ({ windows: [{ schedule, duration, timeZone: "Europe/Berlin" }] });

test.each([
  ["in winter", berlin("0 2 * * 6"), "2027-03-24T00:00Z", "2027-03-27T01:00Z"],
  ["after the clocks have gone forward", berlin("0 2 * * 6"), "2027-03-27T05:00Z", "2027-04-03T00:00Z"],
  ["in its last second", berlin("0 2 * * 6"), "2027-03-27T04:59:59Z", "2027-03-27T04:59:59Z"],
  ["in its first", berlin("0 2 * * 6"), "2027-03-27T01:00Z", "2027-03-27T01:00Z"],
  ["as the clocks jump, where they skip its hour", berlin("30 2 * * 0"), "2027-03-27T12:00Z", "2027-03-28T01:00Z"],
  ["at an hour that they repeat", berlin("30 2 * * 0", "10m"), "2027-10-30T12:00Z", "2027-10-31T00:30Z"],
  ["across that night, for its real length", berlin("0 1 * * 0"), "2027-10-31T03:00Z", "2027-11-07T00:00Z"],
  [
    "in UTC, the sooner of two",
    { windows: ["0 9 * * *", "0 7 * * *"].map((schedule) => ({ schedule, duration: "1h" })) },
    "2027-01-01T00:00Z",
    "2027-01-01T07:00Z",
  ],
])("a window is open %s", (_, publish, time, opening) => {
  expect(new Date(nextOpening(publish, Date.parse(time)))).toEqual(new Date(opening));
});

test.each([
  [{ schedule: "0 25 * * *" }, "25"],
  [{ schedule: "0 0 30 2 *" }, "it never comes"],
  [{ schedule: "0 2 * * 6", timeZone: "Europe/Berlim" }, "no such time zone"],
])("the window %o is at fault", (window, why) => {
  expect(nextOpening({ windows: [{ duration: "1h", ...window }] }, 0).fault).toContain(why);
});

/** The DWT's six counters. Each name is also a colour token. */
export const COUNTERS = [
  {
    name: "cpi",
    label: "CPI",
    unit: "cycles",
    help: "Extra cycles of multi-cycle instructions, and fetch stalls",
  },
  {
    name: "exc",
    label: "Exception overhead",
    unit: "cycles",
    help: "Cycles spent entering and leaving exceptions",
  },
  { name: "sleep", label: "Sleep", unit: "cycles", help: "Cycles asleep, in WFI or WFE" },
  { name: "lsu", label: "Load/store", unit: "cycles", help: "Extra cycles of loads and stores" },
  {
    name: "fold",
    label: "Folded",
    unit: "instructions",
    help: "Instructions that took no cycle, such as IT",
  },
  { name: "cyc", label: "Cycle event", unit: "cycles", help: "One event every so many cycles" },
] as const;

export type CounterName = (typeof COUNTERS)[number]["name"];

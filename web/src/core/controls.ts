/** The page's name for each flag that it has a control for. Messages use it in place of the flag.
 * A capture setting that is missing here is listed under "Other settings". */
export const CONTROLS: Record<string, string | undefined> = {
  probe: "Probe",
  serial: "Serial",
  "jlink-path": "J-Link software",
  openocd: "Its Tcl port",
  gdb: "Server",
  swo: "Stream",
  reset: "Reset it first",
  device: "Device",
  elf: "ELF",
  svd: "SVD",
  "trace-source": "Trace source",
  rtt: "Read RTT",
  clock: "Core clock",
  "trace-clock": "Trace clock",
  "swo-freq": "Pin rate",
  profiling: "Profiling Source",
  "data-path": "Data Path",
  stacks: "Call stacks",
  "pc-interval": "Sample interval",
  "vary-interval": "Vary the interval",
  exceptions: "Trace exceptions",
  counters: "Event counters",
  multiplex: "Take turns on a slow pin",
  "cycle-interval": "One cycle event every",
  watch: "Watches",
  poll: "Polled variables",
  "poll-rate": "Samples a second",
  "itm-ports": "Ports on",
  "itm-privilege": "Unprivileged ports",
  timestamps: "Timestamps",
  protocol: "Protocol",
  output: "File",
  duration: "Duration",
  force: "Replace it if it exists",
  "source-dir": "Source folder",
};

/** What the terminal's advice comes to in the page. */
const PHRASES: [RegExp, string][] = [
  [/give --probe, --openocd,? (?:or )?--gdb.*/i, "choose a --probe"],
  [/run `swoscope doctor`(?: with the same flags)?/gi, "press “Run Doctor” in Capture"],
  [/[`']swoscope doctor[`'](?: with the same flags)?/g, "“Run Doctor” in Capture"],
  [/`swoscope plan` with the same flags and --like this recording/g, "“Pin budget” in Capture"],
  [/[`']swoscope plan(?: --like)?[`']/g, "“Pin budget” in Capture"],
  [/--from and --to tell/g, "a range on the time strip tells"],
  [/--core-index picks/g, "“Core” in the top bar picks"],
  [/say so with --counters/g, "say so with `swoscope import --counters`"],
  [/\bscan (?=reads)/g, "“Scan Target” "],
  [/--counters all\b/g, "all five --counters"],
  [/--counters cyc(?![\w,])/g, "“Cycle event” on"],
  [/--counters sleep(?![\w,])/g, "“Sleep” on"],
  [/(--[a-z-]+)=no\b/g, "$1 off"],
];

export const forThePage = (message: string): string =>
  PHRASES.reduce((text, [pattern, words]) => text.replace(pattern, words), message);

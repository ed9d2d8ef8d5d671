// The data that the Go side embeds. Types that share a name with one in package
// analysis are its JSON; only the fields that the page reads are listed.

interface ReportIndex {
  version: string;
  /** One trace, or the two of a comparison: before, then after. */
  traces: Trace[];
  diff_part: number | null;
}

interface Trace {
  name: string;
  synthetic: boolean;
  bytes: number;
  streams: number;
  waves: number;
  detailed_waves: number;
  instructions: number;
  /** The trace's own counts. The lists may be shorter. */
  dispatch_count: number;
  kernel_count: number;
  kept: Kept;
  notices: Notice[];
  /** Real paths: embedded from outside the inputs and --source-dir; not embedded. */
  outside_source: string[] | null;
  withheld_source: string[] | null;
  kernels: Kernel[];
  /** The most important first. */
  dispatches: Dispatch[];
}

interface Kept { whole_waves: number; partial_waves: number; instructions: number }
interface Notice { severity: "note" | "warning" | "error"; kind: string; message: string; path: string; more: number }
interface Address { code_object: number; pc: number }
interface Site extends Address { text: string; source: string }

interface Kernel extends Address {
  kernel_id: number;
  kernel: string;
  dispatches: number;
  waves: number;
  empty_waves: number;
  wave_time: number;
  instructions: number;
  unresolved_instructions: number;
  /** A KernelPart, unless it was left out. */
  part: number | null;
}

interface Dispatch {
  index: number;
  process: string;
  agent: number;
  dispatch: number;
  gpu: string;
  product?: string;
  has_wgp?: boolean;
  runs: Run[];
  /** A DispatchPart, unless it was left out. */
  part: number | null;
  timeline_part: number | null;
}

/** One kernel in one dispatch. */
interface Run extends Address {
  kernel_id: number;
  resources: { workgroup_size: number[]; wave_size: number; vgprs: number; sgprs: number; lds_bytes: number; scratch: boolean } | null;
  waves: number;
  wave_cycles: number;
  compute_units: number;
  cycles: number;
  mean_waves_per_simd: number;
  peak_waves_per_simd: number;
  detailed_waves: number;
  instructions: number;
  findings: Finding[] | null;
  occupancy: { limit: Limit | null; ramp_share: number; tail_share: number; imbalance: number } | null;
}

interface Finding { kind: string; share: number; share_of: string; title: string; evidence: string; command: string }
interface Limit { waves_per_simd: number; limiters: string[]; slots: number; by_vgprs: number; by_sgprs: number; by_lds: number; by_workgroups: number; upper_bound: boolean; rests_on: string }

interface DispatchPart { engines: EngineOccupancy[]; counters: Counter[] }
interface Curve { waves: number; wave_cycles: number; peak_waves: number; begin: number; end: number; origin: number; step: number; resident?: number[] }
interface EngineOccupancy extends Curve { se: number; units: (Curve & { sa: number; cu: number })[]; kernels: (Curve & Address)[] }
interface Counter {
  index: number;
  name: string | null;
  total: number;
  utilization: number | null;
  series: { se: number; total: number; origin: number; step: number; values: number[] }[];
}

interface Timeline { kernels: (Address & { name: string })[]; code: TimelineCode[]; streams: TimelineStream[] }
interface TimelineCode extends Address { resolved: boolean; text: string; kind: string; matrix_cycles?: number }
interface TimelineStream {
  se: number;
  sa: number;
  cu: number;
  begin: number;
  end: number;
  windows: [number, number][];
  anchors: Anchor[];
  kept: Kept;
  part: number;
}
interface Anchor { wave: number; kernel: number; simd: number; slot: number; begin: number; end: number; reason: string; clipped: boolean }

interface KernelPart {
  rows: CodeRow[];
  /** Instructions that ran but have no row. */
  rows_left_out: number;
  files: SourceFile[];
  classes: (Cost & { class: string })[];
  loops: Loop[];
  phases: Phase[];
  matrix: MatrixUse | null;
  waits: Wait[];
  barriers: Barrier[];
  lifetimes: Lifetimes | null;
  markers: Marker[];
}

interface Cost { hits: number; latency: number; stall: number; issue: number; idle: number; cycles: number; exposed: number }

interface CodeRow extends Address {
  text: string;
  kind: string;
  /** Set on a function's first row. */
  function?: string;
  /** How many instructions that did not run come before it without a row. */
  skipped?: number;
  /** The inline stack, innermost first. */
  frames?: [file: number, line: number][];
  target?: number;
  /** It leaves no event in a trace. */
  silent?: boolean;
  /** Absent if it did not run, or is silent. */
  cost?: Cost;
  taken?: number;
}

interface SourceFile { path: string; found: boolean; lines: SourceLine[] }
interface SourceLine { line: number; text: string; inner?: Cost; outer?: Cost }
interface Distribution { count: number; mean: number; std_dev: number; min: number; p10: number; median: number; p90: number; max: number }

interface Loop {
  loop_id: number;
  depth: number;
  code_object: number;
  start_pc: number;
  end_pc: number;
  source: string;
  iterations: number;
  trips: Distribution;
  iteration_cycles: Distribution;
  cycles: number;
  prologue_cycles: number;
  epilogue_cycles: number;
  matrix_instructions: number;
  simd_utilization: number | null;
}

interface Phase {
  loop_id: number | null;
  code_object: number;
  start_pc: number;
  end_pc: number;
  cycles: number;
  barrier_cycles: number;
  memory_cycles: number;
  matrix_instructions: number;
}

interface MatrixUse {
  matrix_instructions: number;
  unknown_opcodes: string[] | null;
  matrix_cycles: number | null;
  simd_utilization: number | null;
  wave_utilization: number | null;
  waves_per_simd: number;
  simds: { se: number; sa: number; cu: number; simd: number; cycles: number; matrix_cycles: number | null; utilization: number | null }[];
}

interface Wait extends Site { hits: number; stall: number; causes: Cause[] }
interface Cause {
  code_object: number | null;
  pc: number | null;
  text: string;
  class: string;
  stall: number;
  shared: boolean;
  distance_cycles: number | null;
}

interface Barrier extends Site {
  meetings: number;
  lateness: number;
  last: { wave: number; meetings: number }[] | null;
  instructions: (Site & { cycles: number })[] | null;
}

interface WaveRef { dispatch: number; se: number; simd: number; slot: number; begin: number; lifetime: number }
interface Lifetimes {
  all: Distribution;
  detailed: Distribution;
  cut_waves: number;
  histogram: { from: number; to: number; all_waves: number; detailed_waves: number }[] | null;
  median_wave: WaveRef | null;
  slowest: (WaveRef & { excess: number; classes: { class: string; cycles: number }[] | null; sites: (Site & { cycles: number })[] | null })[] | null;
}

interface Marker { name: string; kind: string; depth: number; hits: number; cycles: number; self_cycles: number; duration: Distribution }

/** What the selection leads to. Parts are undefined where the report has none. */
interface Context {
  index: ReportIndex;
  trace: Trace;
  dispatch?: Dispatch;
  run?: Run;
  kernel?: Kernel;
  code?: KernelPart;
}

interface View {
  element: HTMLElement;
  /** Called, once the element is on the page, whenever the selection changes. */
  update(context: Context): void | Promise<void>;
  /** Returns whether it used the key. */
  press?(event: KeyboardEvent): boolean;
}

interface Diff { kernels: KernelDiff[]; unmatched_kernels: { kernel: string; side: string }[]; kernels_left_out: number }
interface Change { before: number; after: number; delta: number; relative: number | null; noise: number | null }
interface OpcodeChange extends Change { mnemonic: string; hits: Change }

interface KernelDiff {
  kernel: string;
  kernel_after: string;
  verdict: "faster" | "slower" | "same" | "unknown";
  reason: string;
  warnings: { message: string }[];
  detailed: boolean;
  waves: Change;
  mean_wave: Change | null;
  dispatch_cycles: Change;
  dispatch_waves: Change;
  instructions_per_wave: Change;
  matrix_utilization: Change | null;
  classes: (Change & { class: string })[];
  loops: (Change & { start_pc_before: number | null; start_pc_after: number | null; trips: Change; iteration_cycles: Change })[];
  opcodes: OpcodeChange[];
  instructions: (OpcodeChange & { pc_before: number | null; pc_after: number | null; text: string; source: string })[];
}

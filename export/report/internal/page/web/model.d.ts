// The data that the Go side embeds. Types that share a name with one in package
// analysis are its JSON; only the fields that the page reads are listed.

interface ReportIndex {
  version: string;
  /** One trace, or those of a comparison, whose first the others are compared with. */
  traces: Trace[];
  ranking: Ranking | null;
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
  /** Instructions in the dispatches that have a timeline. */
  charted_instructions: number;
  notices: Notice[];
  completeness: { severity: Notice["severity"] | "whole"; text: string; grave: number };
  /** A Diff against the first trace. */
  diff_part: number | null;
  /** Real paths: embedded from outside the inputs and --source-dir; not embedded. */
  outside_source: string[] | null;
  withheld_source: string[] | null;
  kernels: Kernel[];
  /** The most important first. */
  dispatches: Dispatch[];
}

interface Kept { whole_waves: number; partial_waves: number; instructions: number }
interface Notice { severity: "note" | "warning" | "error"; kind: string; message: string; path: string; dispatch: number | null; se: number | null; more: number }
interface Address { code_object: number; pc: number }
interface Site extends Address { text: string; source: string }

interface Kernel extends Address {
  kernel_id: number;
  kernel: string;
  process: string;
  agent: number;
  /** The id in the first trace of the kernel that it is compared with. */
  counterpart: number | null;
  dispatches: number;
  active_waves: number;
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
  notice?: Notice;
  /** A DispatchPart, unless it was left out. */
  part: number | null;
  timeline_part: number | null;
}

/** One kernel in one dispatch. */
interface Run extends Address, Timing, Diagnosis {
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
  /** What follows a finding's command. */
  arguments: string;
  slowest_engine: number | null;
  occupancy: { limit: Limit | null; engines: number; ramp_share: number; tail_share: number; imbalance: number } | null;
}

interface Timing { time_us: number | null; clock_ghz: number | null; clock_assumed: boolean }
interface Diagnosis { bound: string; at_ceiling: boolean; bound_reason: string }
interface Finding { kind: string; title: string; evidence: string; change: string; command: string; pc: number | null; at_most: number }
interface Limit { waves_per_simd: number; limiters: string[]; slots: number; by_vgprs: number; by_sgprs: number; by_lds: number; by_workgroups: number; upper_bound: boolean; rests_on: string }

interface DispatchPart { engines: EngineOccupancy[]; counters: Counter[] }
interface Curve { waves: number; wave_cycles: number; peak_waves: number; begin: number; end: number; origin: number; step: number; resident?: number[] }
interface EngineOccupancy extends Curve {
  se: number;
  cycles: number;
  peak_per_simd: number;
  units: (Curve & { sa: number; cu: number })[];
  unit_means: number[];
  /** Their curves are in waves per SIMD. */
  kernels: (Curve & Address)[];
}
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
  first_wave: number;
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
  classes: (Omit<Cost, "per_hit"> & { class: string })[];
  loops: Loop[];
  phases: Phase[];
  matrix: MatrixUse | null;
  waits: Wait[];
  barriers: Barrier[];
  lifetimes: Lifetimes | null;
  markers: Marker[];
  explanation: Explanation;
  registers: { peak_vector: number | null; allocated_vgprs: number | null; peak: Site | null; complete: boolean };
  worst_conflict: Site | null;
}

interface Explanation {
  throughput: Throughput[];
  budget: { use: string; cycles: number; share: number }[];
  simd_cycles: number;
  floors: { code_object: number; start_pc: number; end_pc: number; pipe: string; floor_cycles: number; waves_per_simd: number }[];
  notes: Warning[];
  critical_path: { workgroups: number; cycles: number; classes: { class: string; cycles: number }[]; sites: (Site & { class: string; cycles: number })[] };
  class_shares: string[];
  site_shares: string[];
}

interface Warning { message: string }
interface Throughput {
  resource: string;
  data_type: string;
  unit: string;
  per_cu_cycle: number;
  peak_per_cu_cycle: number | null;
  share_of_peak: number | null;
  estimated_total: number | null;
  estimated_tera_per_second: number | null;
  peak_tera_per_second: number | null;
}

interface Cost { hits: number; latency: number; stall: number; issue: number; idle: number; cycles: number; exposed: number; share: string; per_hit: string }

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
  /** The share of a branch's executions that jumped, unless all did. */
  taken?: string;
  live?: [vector: number, agprs: number, sgprs: number];
  lds?: LDSUse;
  global?: { lines: number | null; ideal_lines: number | null; stride: number | null; upper_bound: boolean };
}

interface LDSUse {
  conflict: number | null;
  passes: number | null;
  ideal_passes: number;
  known_share: number;
  upper_bound: boolean;
  rule: string;
  banks: number;
  remedy?: string;
  /** By bank, the lanes that take one pass after another. */
  collision?: Record<string, { lane: number; address: number }[]>;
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
  share_before: string;
  share: string;
  share_after: string;
  matrix_instructions: number;
  simd_utilization: number | null;
}

interface Phase {
  loop_id: number | null;
  code_object: number;
  start_pc: number;
  end_pc: number;
  share: string;
  barrier_share: string;
  memory_share: string;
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
  /** What PageUp and PageDown scroll, if not the whole view. */
  scroller?(): HTMLElement;
}

interface Diff { kernels: KernelDiff[]; unmatched_kernels: { kernel: string; side: string }[]; kernels_left_out: number }
interface Change { before: number; after: number; delta: number; relative: number | null; noise: number | null }
interface OpcodeChange extends Change { mnemonic: string; hits: Change }

interface Ranking { variants: Variant[]; traces: number[]; noise: number | null; warnings: Warning[] }
interface Variant extends Timing, Diagnosis {
  rank: number | null;
  reason: string;
  name: string;
  kernel: string;
  kernel_id: number | null;
  isa: number | null;
  cycles: number;
  relative: number | null;
  verdict: string;
  matrix_utilization: number | null;
  finding: Finding | null;
}

type Tone = "better" | "worse" | "noise" | "";

interface KernelDiff {
  kernel_id_before: number;
  kernel_id_after: number;
  tones: { dispatch_cycles: Tone; mean_wave: Tone; classes: Tone[]; instructions: Tone[] };
  time_us: Change | null;
  findings: { title: string; status: string; at_most_before: number | null; at_most_after: number | null }[];
  kernel: string;
  kernel_after: string;
  verdict: "faster" | "slower" | "same" | "unknown";
  reason: string;
  warnings: Warning[];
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

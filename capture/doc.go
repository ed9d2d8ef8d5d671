// Package capture records thread traces from an unmodified HIP or HSA program
// on Linux. [Start] runs a program with a small tool library loaded into it,
// [Inspect] describes the machine's agents, [Diagnose] checks whether it can
// trace, and [TraceTestKernel] tries.
//
// The package is tested on the real HSA and HIP runtimes over a simulated
// driver. It has not run on a GPU.
package capture

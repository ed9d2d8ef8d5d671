package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/testkit/simgpu"
)

// Without LD_LIBRARY_PATH this runtime cannot open aqlprofile, like a newer one that
// has looked before any tool was loaded.
func TestROCmFromAWheel(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{Wheel: true})
	out := r.run(r.arguments("--verbose", slices.Concat([]string{"env", "-u", "LD_LIBRARY_PATH"}, r.script(oneLaunch))...)...)
	require.Zero(t, out.status)
	r.assertAllSaved()

	assert.Contains(t, r.run("agents").stdout, "_rocm_sdk_core/lib/libhsa-runtime64.so.1")
	findings, _ := r.doctor()
	assert.Equal(t, []string{"runtime ok", "aqlprofile ok", "tracing ok"}, findings[3:])

	require.NoError(t, os.Remove(r.machine.Aqlprofile()))
	assert.Contains(t, r.run("doctor").stdout, "rocm-sdk-core")
	assert.Contains(t, r.trace("", oneLaunch).stderr, "rocm-sdk-core")
}

func TestEverySizeOfControlRecord(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"gfx90a", "gfx1100"} {
		for _, recordBytes := range []int{16, 40, 48} {
			t.Run(fmt.Sprint(target, "/", recordBytes), func(t *testing.T) {
				r := newRig(t, simgpu.Config{Target: target, Fill: func(r *simgpu.Recording) {
					r.Data, r.Fault = bytes.Repeat([]byte{1}, 640), r.Engine == 1
				}})
				r.trace("--engine-mask 7 --buffer-size 1M"+r.standIn(recordBytes), oneLaunch)
				assert.Equal(t, []manifest.Status{manifest.OK, manifest.Fault, manifest.OK}, r.statuses())
				assert.Equal(t, r.machine.Log().Recordings[0].Capacity, r.manifest().Traces[0].Streams[0].Capacity)
			})
		}
	}
}

// Engine 0 writes more than an older library would have had room for.
func TestTheFullBitOfGfx12(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{Target: "gfx1200", Fill: func(r *simgpu.Recording) {
		r.Data, r.Full = bytes.Repeat([]byte{1}, 480<<10), r.Engine == 1
	}})
	r.trace("--engine-mask 3 --buffer-size 1M"+r.standIn(40), oneLaunch)
	assert.Equal(t, []manifest.Status{manifest.OK, manifest.Full}, r.statuses())
	assert.EqualValues(t, 512<<10, r.manifest().Traces[0].Streams[0].Capacity)
	r.assertAllSaved()
}

func TestSizesOnGfx115x(t *testing.T) {
	t.Parallel()
	r := newRig(t, simgpu.Config{Target: "gfx1151", Fill: func(r *simgpu.Recording) {
		r.Data = bytes.Repeat([]byte{1}, []int{640, 1 << 20}[r.Engine])
	}})
	r.trace("--engine-mask 3 --buffer-size 1M", oneLaunch)
	assert.Equal(t, []manifest.Status{manifest.OK, manifest.Full}, r.statuses())
	r.assertAllSaved()
}

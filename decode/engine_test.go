package decode_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/decode"
	"github.com/attkit/attkit/internal/token/encode"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

func TestMarkersPlaceKernels(t *testing.T) {
	absolute := record.Address{PC: base + entry}
	in := func(id uint64) record.Address { return record.Address{CodeObject: id, PC: entry} }
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		for name, c := range map[string]struct {
			markers func(*encode.Stream)
			options decode.Options
			want    record.Address
		}{
			"none":              {func(*encode.Stream) {}, decode.Options{}, absolute},
			"not enabled":       {func(s *encode.Stream) { s.Load(0, 3, base, 4096) }, decode.Options{}, absolute},
			"enabled elsewhere": {func(s *encode.Stream) { s.Load(0, 3, base, 4096) }, decode.Options{MarkersEnabled: true}, in(3)},
			"64-bit id":         {func(s *encode.Stream) { s.EnableMarkers(0); s.Load(0, 1<<40, base, 4096) }, decode.Options{}, in(1 << 40)},
			"too short":         {func(s *encode.Stream) { s.EnableMarkers(0); s.Load(0, 3, base, entry) }, decode.Options{}, absolute},
			"size sent twice":   {func(s *encode.Stream) { s.EnableMarkers(0); s.Load(0, 3, base, entry<<32|entry) }, decode.Options{}, absolute},
			"unloaded": {func(s *encode.Stream) {
				s.EnableMarkers(0)
				s.LoadNow(0, 3, base, 4096)
				s.Unload(4, 3)
			}, decode.Options{}, absolute},
			"unloaded, but there from the start": {func(s *encode.Stream) {
				s.EnableMarkers(0)
				s.Load(0, 3, base, 4096)
				s.Unload(4, 3)
			}, decode.Options{}, in(3)},
			"overlapped": {func(s *encode.Stream) {
				s.EnableMarkers(0)
				s.LoadNow(0, 3, base-4096, 16384)
				s.LoadNow(4, 4, base, 4096)
			}, decode.Options{}, in(4)},
			"loaded twice": {func(s *encode.Stream) {
				s.EnableMarkers(0)
				s.Load(0, 3, base, 4096)
				s.Load(4, 3, base-256, 4096)
			}, decode.Options{}, in(3)},
			"placed from outside": {func(*encode.Stream) {}, decode.Options{Locate: func(a uint64) (record.Address, bool) {
				return record.Address{CodeObject: 9, PC: a - base}, true
			}}, in(9)},
		} {
			s := encode.New(generation)
			s.Launch(0, encode.Launch{Address: base + entry})
			c.markers(s)
			s.Start(100, elsewhere).End(200)
			r := decodeBytes(t, s.Bytes(), c.options)
			assert.Equal(t, c.want, r.Kernels[r.Occupancy[0].Kernel], name)
			assert.Equal(t, c.want, r.Kernels[r.Occupancy[1].Kernel], name)
		}
	})
}

func TestDecoderReportsMarkers(t *testing.T) {
	d, err := decode.New(bytes.NewReader(launched(12).Bytes()), decode.Options{})
	require.NoError(t, err)
	_, err = d.Next()
	require.NoError(t, err)
	enabled, loads := d.Markers()
	assert.True(t, enabled)
	assert.Equal(t, []decode.Load{{CodeObject: objectID, Address: base, Size: 1 << 20}}, loads)
}

func TestDispatchResources(t *testing.T) {
	for _, c := range []struct {
		generation int
		target     isa.Target
		wave32     bool
		want       [4]int // lanes, VGPRs, SGPRs, LDS bytes
	}{
		{9, isa.GFX942, false, [4]int{64, 80, 48, 5120}}, {9, isa.GFX950, false, [4]int{64, 80, 48, 12800}},
		{10, 0, true, [4]int{32, 80, 128, 5120}}, {12, 0, false, [4]int{64, 40, 128, 5120}},
	} {
		s := encode.New(c.generation)
		s.Launch(40, encode.Launch{Address: base, Workgroup: [3]uint32{64, 2, 1}, Rsrc1: 9 | 2<<7, Rsrc2: 1 | 6<<1 | 10<<15, Wave32: c.wave32})
		d := decodeBytes(t, s.Bytes(), decode.Options{Target: c.target}).Dispatches[0]
		assert.Equal(t, c.want, [4]int{d.WaveSize, d.VGPRs, d.SGPRs, d.LDSBytes})
		assert.Equal(t, [3]uint32{64, 2, 1}, d.WorkgroupSize)
		assert.Equal(t, 6, d.UserSGPRs)
		assert.True(t, d.Scratch)
	}
}

func TestRealtimeAndShaderData(t *testing.T) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		s := launched(generation)
		s.RealtimeFrequency(0, 100_000)
		s.Realtime(5000, 1<<35+1)
		s.Wave(elsewhere).Data(6000, 0xDEAD_BEEF)
		r := decodeBytes(t, s.Bytes(), decode.Options{})
		assert.Equal(t, []record.Realtime{{Time: 5000, Ticks: 1<<35 + 1}}, r.Realtime)
		assert.Equal(t, []record.ShaderData{{Time: 6000, Value: 0xDEAD_BEEF, Place: elsewhere}}, r.ShaderData)
		assert.EqualValues(t, 100_000_000, r.Info.RealtimeHz)
		assert.Equal(t, generation, r.Info.Generation)
	})
}

func TestUnpairedWavesAndLosses(t *testing.T) {
	eachGeneration(t, generations, func(t *testing.T, generation int) {
		s := launched(generation)
		s.Wave(elsewhere).End(100)
		s.LosePackets(200)
		s.Start(300, elsewhere)
		r := decodeBytes(t, s.Bytes(), decode.Options{})
		assert.Equal(t, []string{"0 start 0x0", "100 end 0x0", "300 start 0x100"}, r.residence())
		assert.True(t, r.Occupancy[0].Inferred)
		assert.Equal(t, []record.Event{{Time: 200, Kind: record.EventPacketsLost}}, r.Events)
		assert.Equal(t, []record.DiagnosticKind{record.PacketsLost, record.CutOff, record.StartedLate}, r.kinds())
	})
}

package bind

import (
	"slices"

	"github.com/attkit/attkit/record"
)

func (b *matched) Explains(kernel record.Address) bool { return b.Object(kernel.CodeObject) == nil }

func (b *matched) Diagnostics(kernels []record.Address) []record.Diagnostic {
	const lack = "no kernel name or instruction addresses"
	diagnostics := slices.Clone(b.diagnostics)
	var unplaced []record.Address
	explained := map[uint64]bool{}
	for _, kernel := range kernels {
		switch c := b.choice(kernel.CodeObject); {
		case kernel == record.Address{} || c.object != nil || explained[kernel.CodeObject]:
		case kernel.CodeObject == 0:
			unplaced = append(unplaced, kernel)
		default:
			explained[kernel.CodeObject] = true
			diagnostics = append(diagnostics, record.Diagnosticf(record.Warning, c.kind, "%s: %s", lack, c.reason))
		}
	}
	if len(unplaced) > 0 {
		d := record.Diagnosticf(record.Warning, record.MissingCode,
			"%s: no code object is known to lie at %#x%s; pass it with --load FILE@ADDRESS, or list it in load-addresses.txt",
			lack, unplaced[0].PC, b.unreadableLoad(unplaced[0].PC))
		d.Count = int64(len(unplaced))
		diagnostics = append(diagnostics, d)
	}
	return diagnostics
}

// unreadableLoad says why the object that probably holds an address is no help.
func (b *matched) unreadableLoad(absolute uint64) string {
	if load, ok := b.loadBelow(absolute); ok {
		if _, err := load.File.Read(); err != nil {
			return " (" + err.Error() + ")"
		}
	}
	return ""
}

package viewerdir

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/occupancy"
	"github.com/attkit/attkit/record"
)

// leastNeeds returns what a kernel needs at least: the registers that its listing
// names, and what its code object or the results file adds.
func (d *directory) leastNeeds(kernel record.Address) (occupancy.LeastNeeds, bool) {
	c := d.code()
	start, listed := c.functionAt(kernel)
	if !listed {
		return occupancy.LeastNeeds{}, false
	}
	object := c.Objects[start.CodeObject]
	function, _ := object.Function(start.PC)
	needs := occupancy.LeastNeeds{Chip: c.GPU.Chip, Targets: c.targets}
	rows := 0
	for _, code := range c.code {
		if at := code.Address; at.CodeObject == start.CodeObject && at.PC >= function.Start && at.PC < function.End {
			countRegisters(&needs, object.Text(at.PC))
			rows++
		}
	}
	if rows == 0 {
		return occupancy.LeastNeeds{}, false
	}
	needs.Evidence = fmt.Sprintf("the listing's %d VGPRs, %d AGPRs and %d SGPRs", needs.VGPRs, needs.AGPRs, needs.SGPRs)
	if needs.AGPRs == 0 {
		needs.Evidence = fmt.Sprintf("the listing's %d VGPRs and %d SGPRs", needs.VGPRs, needs.SGPRs)
	}

	side := d.side()
	if !side.addCodeObject(&needs, c.GPU.Target, start, function.Symbol) && side.run != nil {
		if k, ok := side.run.Kernel(start.CodeObject, function.Symbol); ok {
			needs.SGPRs, needs.LDSBytes = max(needs.SGPRs, k.SGPRs), k.LDSBytes
			needs.Evidence += fmt.Sprintf(", and the %d SGPRs and %d bytes of static LDS in %s", k.SGPRs, k.LDSBytes, side.run.File)
		}
	}
	// A directory of several kernels is not numbered by a dispatch.
	if l := side.launch; len(c.byFunction) == 1 && l.Kernel.CodeObject == start.CodeObject && l.Symbol != "" && l.Symbol == function.Symbol {
		needs.LDSBytes, needs.MaxThreads = max(needs.LDSBytes, l.LDSBytes), int(l.Workgroup[0]*l.Workgroup[1]*l.Workgroup[2])
		needs.Evidence += fmt.Sprintf(", and the launch's %d threads and %d bytes of LDS", needs.MaxThreads, l.LDSBytes)
	}
	return needs, true
}

// addCodeObject takes a kernel's needs from its code object, if that is there and fits the listing.
func (side *sideFiles) addCodeObject(needs *occupancy.LeastNeeds, target isa.Target, start record.Address, symbol string) bool {
	files := side.objects[start.CodeObject]
	if len(files) != 1 {
		return false
	}
	whole, err := files[0].Read()
	if err != nil || whole.Target() != target {
		return false
	}
	k, ok := whole.Kernel(start.PC)
	if !ok || k.Symbol != symbol || k.VGPRs < needs.VGPRs {
		return false
	}
	needs.VGPRs, needs.AGPRs, needs.SGPRs, needs.LDSBytes = k.VGPRs, 0, k.SGPRs, k.LDSBytes
	needs.WaveSize, needs.MaxThreads = k.WaveSize, k.MaxWorkgroupSize
	needs.Evidence = fmt.Sprintf("the %d VGPRs, %d SGPRs and %d bytes of static LDS in %s", k.VGPRs, k.SGPRs, k.LDSBytes, filepath.Base(files[0].Path))
	return true
}

// countRegisters raises the counts to cover the registers in an instruction's text,
// such as v7 and a[0:15].
func countRegisters(needs *occupancy.LeastNeeds, text string) {
	// A comment within the line gives a gfx1250 register's whole number.
	text, _, _ = strings.Cut(text, ";")
	text, _, _ = strings.Cut(text, "//")
	separates := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != ':' && r != '['
	}
	for word := range strings.FieldsFuncSeq(text, separates) {
		word = strings.TrimLeft(word, "[")
		if word == "" || word == "a16" && strings.HasPrefix(text, "image_") { // which is a modifier there
			continue
		}
		number := word[1:]
		if strings.HasPrefix(number, "[") {
			number = number[strings.LastIndexAny(number, "[:")+1:]
		}
		last, err := strconv.ParseUint(number, 10, 10)
		if err != nil {
			continue
		}
		switch word[0] {
		case 'v':
			needs.VGPRs = max(needs.VGPRs, int(last)+1)
		case 'a':
			needs.AGPRs = max(needs.AGPRs, int(last)+1)
		case 's':
			needs.SGPRs = max(needs.SGPRs, int(last)+1)
		}
	}
}

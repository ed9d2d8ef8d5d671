package viewerdir

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/attkit/attkit/occupancy"
	"github.com/attkit/attkit/record"
)

// leastNeeds returns what a kernel needs at least: the registers that its listing
// names, and what its code object or results.json adds.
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
	if files := side.objects[start.CodeObject]; len(files) == 1 {
		if whole, err := files[0].Read(); err == nil && whole.Target() == c.GPU.Target {
			if k, ok := whole.Kernel(start.PC); ok && k.Symbol == function.Symbol && k.VGPRs >= needs.VGPRs {
				needs.VGPRs, needs.AGPRs, needs.SGPRs, needs.LDSBytes = k.VGPRs, 0, k.SGPRs, k.LDSBytes
				needs.WaveSize, needs.MaxThreads = k.WaveSize, k.MaxWorkgroupSize
				needs.Evidence = fmt.Sprintf("the %d VGPRs, %d SGPRs and %d bytes of static LDS in %s", k.VGPRs, k.SGPRs, k.LDSBytes, filepath.Base(files[0].Path))
				return needs, true
			}
		}
	}
	if side.results != nil {
		if k, ok := side.results.kernels[kernelSymbol{start.CodeObject, function.Symbol}]; ok {
			needs.SGPRs, needs.LDSBytes = max(needs.SGPRs, k.sgprs), k.ldsBytes
			needs.Evidence += fmt.Sprintf(", and the %d SGPRs and %d bytes of static LDS in %s", k.sgprs, k.ldsBytes, side.results.name)
		}
	}
	return needs, true
}

// countRegisters raises the counts to cover the registers in an instruction's text,
// such as v7 and a[0:15].
func countRegisters(needs *occupancy.LeastNeeds, text string) {
	if comment := strings.IndexAny(text, ";/"); comment >= 0 {
		text = text[:comment]
	}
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

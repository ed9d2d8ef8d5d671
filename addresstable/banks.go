package addresstable

import (
	"sort"

	"github.com/attkit/attkit/isa"
)

// A bankChange says which VGPR banks hold from an address of gfx1250 code on.
type bankChange struct {
	pc    uint64
	banks uint8
}

// findBankChanges reads all the code once, since only what precedes an instruction tells its banks.
func (o *Object) findBankChanges() (changes []bankChange) {
	var banks uint8
	plain := func(uint64) isa.Mode { return isa.Mode{Target: o.target} }
	for pc, inst := range o.decodeRange(0, o.loadSize, plain) {
		if now := inst.Mode().VGPRBanks; now != banks {
			changes, banks = append(changes, bankChange{pc, now}), now
		}
	}
	return changes
}

func (o *Object) banksAt(pc uint64) uint8 {
	changes := o.bankChanges()
	if i := sort.Search(len(changes), func(i int) bool { return changes[i].pc > pc }); i > 0 {
		return changes[i-1].banks
	}
	return 0
}

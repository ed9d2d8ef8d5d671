package capture

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// rankVariables has the innermost launcher first: torchrun may run under mpirun or
// srun, and mpirun in a Slurm job.
var rankVariables = []string{
	"RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MPI_RANKID", "MPI_RANK", "SLURM_PROCID",
}

func (o *Options) rankVariables() []string {
	if o.RankVariable != "" {
		return []string{o.RankVariable}
	}
	return rankVariables
}

func (o *Options) selectsRank(rank *int) bool {
	return len(o.Ranks) == 0 || rank != nil &&
		slices.ContainsFunc(o.Ranks, func(r Range) bool { return r.First <= uint64(*rank) && uint64(*rank) <= r.Last })
}

// addVariable takes in a Variable message. They come in the order of their names.
func (p *process) addVariable(index uint64, value string) error {
	names := p.options.rankVariables()
	if index >= uint64(len(names)) {
		return errors.New("unknown variable")
	}
	p.log.Info("rank", "variable", names[index], "value", value)
	if rank, err := strconv.ParseUint(strings.TrimSpace(value), 10, 31); err == nil && p.output.manifest.Rank == nil {
		p.output.manifest.Rank = new(int(rank))
	}
	return nil
}

var notInHostName = regexp.MustCompile(`[^A-Za-z0-9-]`)

// filePrefix has no underscore, since the first one in a file's name ends the prefix.
func filePrefix(host string, rank *int, pid int) string {
	if rank == nil {
		return strconv.Itoa(pid)
	}
	host, _, _ = strings.Cut(host, ".")
	return strings.TrimLeft(fmt.Sprintf("%s-rank%d-%d", notInHostName.ReplaceAllString(host, "-"), *rank, pid), "-")
}

// rankProblem explains why no process that launched kernels was selected.
func (s *Session) rankProblem() Problem {
	for _, p := range s.processes {
		if rank := p.output.manifest.Rank; rank != nil && !s.options.selectsRank(rank) {
			return Problem{fmt.Sprintf("rank %d is not among the selected ranks", *rank), "to trace it too, add it to --ranks"}
		}
	}
	return Problem{
		"no process that launched kernels has a rank in " + strings.Join(s.options.rankVariables(), ", "),
		"leave out --ranks, or name the variable with --rank-variable",
	}
}

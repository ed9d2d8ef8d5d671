package contract

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	commandList  = regexp.MustCompile(`(?s)\nAvailable Commands:\n(.*?)\n\n`)
	flagLine     = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)(.*)$`)
	defaultValue = regexp.MustCompile(`\(default (\S+)\)`)
)

// unlisted are the flags that --help leaves out: rocprofv3's spellings.
var unlisted = map[string]string{
	"attcapture": `--advanced-thread-trace --att --att-activity --att-buffer-size --att-consecutive-kernels
		--att-gpu-index --att-library-path --att-perfcounter-ctrl --att-perfcounters --att-serialize-all
		--att-shader-engine-mask --att-simd-select --att-target-cu --kernel-exclude-regex --kernel-include-regex
		--kernel-iteration-range --output-directory --output-file -d`,
}

// A flag's type is the first of these whose value it accepts. --help shows only
// a placeholder, which says nothing of what the parser takes.
var valueTypes = []struct{ name, value string }{
	{"text", "some (text"}, {"regexp", "some text"}, {"duration", "10s"}, {"size", "1G"}, {"percent", "5%"},
	{"ranges", "1,4-6"}, {"integers", "1,4"}, {"range", "4-6"}, {"number", "1.5"}, {"integer", "7"},
}

type flagSurvey struct {
	*testing.T
	facts
	// types caches by line of help, since every command repeats the global flags.
	types map[string]string
}

func TestFlags(t *testing.T) {
	s := flagSurvey{t, facts{}, map[string]string{}}
	for _, program := range []string{"attdecode", "attcapture"} {
		clear(s.types)
		s.visit([]string{program})
		for _, name := range strings.Fields(unlisted[program]) {
			s.add(program, name, s.typeOf([]string{program}, name))
		}
	}
	s.keep(t, "flags.txt", "Commands, and their flags with type, shorthand and default.")
}

// visit adds a command, its flags and its subcommands.
func (s flagSurvey) visit(path []string) {
	name := strings.Join(path, " ")
	help := string(output(s.T, command(s.T, path[0], slices.Concat(path[1:], []string{"--help"})...)))
	s.add(name)
	_, flags, _ := strings.Cut(help, "\nFlags:")
	for _, match := range flagLine.FindAllStringSubmatch(flags, -1) {
		short, long, usage := match[1], match[2], match[3]
		key := long + strings.Join(strings.Fields(usage), " ")
		if s.types[key] == "" {
			s.types[key] = s.typeOf(path, long)
		}
		words := []string{name, long, s.types[key]}
		for _, value := range defaultValue.FindAllStringSubmatch(usage, -1) {
			words = append(words, "default", value[1])
		}
		s.add(words...)
		// A line of its own, so that a flag may gain a shorthand.
		if short != "" {
			s.add(name, long, "shorthand", short)
		}
	}
	if list := commandList.FindStringSubmatch(help); list != nil {
		for line := range strings.Lines(list[1]) {
			s.visit(slices.Concat(path, strings.Fields(line)[:1]))
		}
	}
}

// typeOf asks the parser. With --help a command checks its flags and does nothing.
func (s flagSurvey) typeOf(path []string, flag string) string {
	accepts := func(args ...string) bool {
		return command(s.T, path[0], slices.Concat(path[1:], []string{"--help"}, args)...).Run() == nil
	}
	if accepts(flag) {
		return "bool"
	}
	for _, candidate := range valueTypes {
		if accepts(flag, candidate.value) {
			return candidate.name
		}
	}
	s.Errorf("%s %s takes no value of a known type", strings.Join(path, " "), flag)
	return "unknown"
}

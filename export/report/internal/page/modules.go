package page

import (
	"cmp"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

// The only forms of import and export that the page's modules may use. A leading newline
// is found many times faster than the start of a line.
var (
	importStatement = regexp.MustCompile(`(?m)\nimport (\{[\w\s,]*\}) from "\./([\w-]+\.js)";$`)
	exportStatement = regexp.MustCompile(`\nexport ((?:async function|function|class|const) (\w+))`)
	unsupported     = regexp.MustCompile(`\n(?i:import|export)\b.*`)
	endsScript      = regexp.MustCompile(`<(?i:/script|!--)`)
)

// joinModules makes one script of a module and all that it imports, since a
// single file cannot import. Each module keeps its own scope.
func joinModules(web fs.FS, entry string) (string, error) {
	j := joiner{web: web, finished: map[string]bool{}}
	j.script.WriteString("const modules = {};\n")
	err := j.add(entry)
	return j.script.String(), err
}

type joiner struct {
	web    fs.FS
	script strings.Builder
	// finished is false for a module whose imports are being added.
	finished map[string]bool
}

func (j *joiner) add(name string) error {
	if finished, seen := j.finished[name]; finished {
		return nil
	} else if seen {
		return fmt.Errorf("%s is in a cycle of imports", name)
	}
	j.finished[name] = false
	text, err := readText(j.web, name)
	if err != nil {
		return err
	}
	text = "\n" + text
	for _, match := range importStatement.FindAllStringSubmatch(text, -1) {
		if err := j.add(match[2]); err != nil {
			return err
		}
	}
	var exports []string
	for _, match := range exportStatement.FindAllStringSubmatch(text, -1) {
		exports = append(exports, match[2])
	}
	text = importStatement.ReplaceAllString(text, "\nconst $1 = modules[\"$2\"];")
	text = exportStatement.ReplaceAllString(text, "\n$1")
	if found := cmp.Or(strings.TrimSpace(unsupported.FindString(text)), endsScript.FindString(text)); found != "" {
		return fmt.Errorf("%s: %q cannot be part of the page's script", name, found)
	}
	fmt.Fprintf(&j.script, "modules[%q] = (() => {%s\nreturn { %s };\n})();\n", name, text, strings.Join(exports, ", "))
	j.finished[name] = true
	return nil
}

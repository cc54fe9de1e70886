package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"searchd/internal/testkit/frozen"
)

func TestCommandsAndFlagsAreAsPromised(t *testing.T) {
	var lines []string
	var describe func(*kong.Node)
	describe = func(command *kong.Node) {
		path := command.FullPath()
		value := func(name string, v *kong.Value) {
			form := "VALUE"
			if v.IsBool() {
				form = "switch"
			} else if v.IsCumulative() {
				form = "VALUE..."
			}
			lines = append(lines, fmt.Sprintf("%s %s %s", path, name, form))
			for choice := range strings.FieldsFuncSeq(v.Enum, func(r rune) bool { return r == ',' }) {
				lines = append(lines, fmt.Sprintf("%s %s=%s", path, name, choice))
			}
		}
		var required []string
		for _, flag := range command.Flags {
			value("--"+flag.Name, flag.Value)
			if flag.Short != 0 {
				lines = append(lines, fmt.Sprintf("%s -%c is --%s", path, flag.Short, flag.Name))
			}
			if flag.Required {
				required = append(required, "--"+flag.Name)
			}
		}
		for i, argument := range command.Positional {
			value(fmt.Sprint("argument ", i+1), argument)
			if argument.Required {
				required = append(required, fmt.Sprint("argument ", i+1))
			}
		}
		lines = append(lines, fmt.Sprintf("%s requires [%s]", path, strings.Join(required, ", ")))
		for _, child := range command.Children {
			describe(child)
		}
	}
	describe(newParser(new(commandLine)).Model.Node)
	frozen.Check(t, "commands", lines)
}

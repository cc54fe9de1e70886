package main

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"searchd/core"
)

// wordFlags say how the words of a search are read.
type wordFlags struct {
	Syntax core.Syntax `enum:"web,plain" default:"web" help:"web reads \"a phrase\", +required, -excluded, prefix* and title:word. plain looks for any of the words."`
	Typos  bool        `help:"Also match near spellings."`
	Prefix bool        `help:"Treat the last word as unfinished."`
}

func (f *wordFlags) apply(q *core.Query) { q.Syntax, q.Typos, q.Prefix = f.Syntax, f.Typos, f.Prefix }

// withExcludedWords keeps a search's -word from being read as short flags, by
// putting a space before it.
func withExcludedWords(args []string) []string {
	command := slices.Index(args, "search")
	if command < 0 || args[0] == "complete" {
		return args
	}
	args = slices.Clone(args)
	for i := command + 1; i < len(args); i++ {
		if arg := args[i]; len(arg) > 2 && arg[0] == '-' {
			if first, _ := utf8.DecodeRuneInString(arg[1:]); first == '"' || unicode.IsLetter(first) {
				args[i] = " " + arg
			}
		}
	}
	return args
}

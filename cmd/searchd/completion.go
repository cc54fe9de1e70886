package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Each script hands the words before the cursor to searchd complete, and offers
// files if that prints nothing.
var completionScripts = map[string]string{
	"bash": `_searchd() {
	local word=${COMP_WORDS[COMP_CWORD]} choices
	[[ $word == = ]] && word=
	choices=$("${COMP_WORDS[0]/#\~/$HOME}" complete -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "${COMP_WORDS[COMP_CWORD]}" 2>/dev/null | cut -f1)
	COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _searchd searchd
`,
	"zsh": `#compdef searchd
_searchd() {
	local -a choices
	choices=(${(f)"$(${~words[1]} complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	compset -P '--*='
	if (( $#choices )); then
		choices=("${(@)choices/$'\t'/:}")
		_describe searchd choices
	else
		_files
	fi
}
if [[ $funcstack[1] == _searchd ]]; then _searchd "$@"; else compdef _searchd searchd; fi
`,
	"fish": `function __searchd_choices
	set -l words (commandline -opc)
	set -l word (commandline -ct)
	set -l choices (searchd complete -- $words[2..] "$word" 2>/dev/null)
	set -l flag (string match -r -- '^--[^=]*=' "$word")
	if set -q choices[1]
		printf '%s\n' "$flag"$choices
	else
		__fish_complete_path "$word"
	end
end
complete -c searchd -f -a '(__searchd_choices)'
`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCommand) Run() error {
	_, err := fmt.Print(completionScripts[c.Shell])
	return err
}

type completeCommand struct {
	Words []string `arg:"" optional:""`
}

// Run prints what the last word may become, each with its help after a tab.
func (c *completeCommand) Run(parsed *kong.Context) error {
	if len(c.Words) == 0 {
		return nil
	}
	choices, typed := choicesAfter(parsed.Model.Node, c.Words)
	for _, choice := range slices.Sorted(maps.Keys(choices)) {
		if strings.HasPrefix(choice, typed) {
			fmt.Println(strings.TrimSuffix(choice+"\t"+choices[choice], "\t"))
		}
	}
	return nil
}

// choicesAfter returns what can stand in the place of the last word, with its help,
// and the part of the word that a choice must start with.
func choicesAfter(node *kong.Node, words []string) (choices map[string]string, typed string) {
	words, typed = words[:len(words)-1], words[len(words)-1]
	// Bash makes a word of the "=" in --flag=value, and the others do not.
	if flag, value, ok := strings.Cut(typed, "="); ok && strings.HasPrefix(flag, "--") {
		words, typed = append(slices.Clip(words), flag), value
	} else if typed == "=" {
		typed = ""
	}
	var awaited *kong.Value
	arguments := 0
	for _, word := range words {
		child := slices.IndexFunc(node.Children, func(n *kong.Node) bool { return n.Name == word })
		switch {
		case word == "=":
		case awaited != nil:
			awaited = nil
		case strings.HasPrefix(word, "-"):
			if flag := flagsOf(node)[word]; flag != nil && !flag.IsBool() {
				awaited = flag.Value
			}
		case child >= 0:
			node = node.Children[child]
		default:
			arguments++
		}
	}
	choices = map[string]string{}
	switch {
	case awaited != nil:
	case strings.HasPrefix(typed, "-"):
		for name, flag := range flagsOf(node) {
			choices[name] = flag.Help
		}
	case arguments < len(node.Positional):
		awaited = node.Positional[arguments]
	case arguments == 0:
		for _, child := range node.Children {
			if !child.Hidden {
				choices[child.Name] = child.Help
			}
		}
	}
	if awaited != nil && awaited.Enum != "" {
		for _, value := range awaited.EnumSlice() {
			choices[value] = ""
		}
		delete(choices, "")
	}
	return choices, typed
}

// flagsOf returns a command's flags and those above it, as they are typed.
func flagsOf(node *kong.Node) map[string]*kong.Flag {
	flags := map[string]*kong.Flag{}
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		flags["--"+flag.Name] = flag
	}
	return flags
}

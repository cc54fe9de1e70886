package main

import (
	"os/exec"
	"strings"
	"testing"

	"searchd/internal/testkit/testenv"
)

func TestShellsCompleteCommandsFlagsAndValues(t *testing.T) {
	// Each program prints what its shell offers for the line in $LINE. Zsh completes
	// only on a terminal, so its own functions are replaced.
	for shell, program := range map[string]string{
		"bash": `eval "$(searchd completion bash)"; read -ra COMP_WORDS <<<"${LINE/=/ = }"
			COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _searchd; echo "${COMPREPLY[@]}"`,
		"zsh": `compdef() { :; }; compset() { :; }; _files() { :; }; _describe() { print -l -- ${(P)2}; }
			eval "$(searchd completion zsh)"; words=(${=LINE}); CURRENT=$#words; _searchd | cut -d: -f1`,
		"fish": `searchd completion fish | source; complete -C $LINE | cut -f1 | cut -d= -f2`,
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			for line, want := range map[string]string{
				"searchd co":                        "completion config",
				"searchd --scope search ref pro":    "promote",
				"searchd search --json --fus":       "--fusion",
				"searchd search -old --mode se":     "semantic",
				"searchd search --mode=le":          "lexical",
				"searchd completion z":              "zsh",
				"searchd search --limit no-such-on": "",
			} {
				command := exec.CommandContext(t.Context(), testenv.Program(t, shell), "-c", program)
				command.Env = append(command.Environ(), "LINE="+line, "HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_DATA_HOME="+home, "XDG_CACHE_HOME="+home)
				out, err := command.CombinedOutput()
				if got := strings.Join(strings.Fields(string(out)), " "); err != nil || got != want {
					t.Errorf("%s: got %q and %v, want %q", line, got, err, want)
				}
			}
		})
	}
}

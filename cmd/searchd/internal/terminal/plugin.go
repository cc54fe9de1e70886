package terminal

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"searchd/core"
	"searchd/host"
)

// Plugins writes a row for each plugin.
func Plugins(w io.Writer, plugins []host.Info) error {
	out := newTable(w)
	fmt.Fprintln(out, "name\tkind\tABI\tsha256\tmodule\tgrants")
	for _, p := range plugins {
		var grants []string
		for _, grant := range [][2]string{
			{"hosts", strings.Join(p.AllowHosts, ",")}, {"folder", p.Folder}, {"secrets", strings.Join(p.Secrets, ",")},
		} {
			if grant[1] != "" {
				grants = append(grants, grant[0]+"="+grant[1])
			}
		}
		if p.Trusted {
			grants = append(grants, "trusted")
		}
		abi, digest := "-", cmp.Or(p.SHA256[:min(len(p.SHA256), 12)], "-")
		if p.ABI != 0 {
			abi = fmt.Sprint(p.ABI)
		}
		if p.Pinned {
			digest += " pinned"
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%s\t%s\n", Clean(p.Name), cmp.Or(p.Kind, "-"), abi, digest, Clean(p.Module),
			Clean(cmp.Or(strings.Join(grants, " "), "none")))
	}
	return out.Flush()
}

// Chunked writes a chunker's output in full, with the tokens of each chunk.
func Chunked(w io.Writer, out core.Chunked, count func(string) (int, error)) error {
	var b strings.Builder
	line := func(indent, label, value string) {
		if value != "" {
			b.WriteString(indent + Clean(label+": "+value) + "\n")
		}
	}
	line("", "title", out.Title)
	line("", "at", out.At)
	for _, name := range slices.Sorted(maps.Keys(out.Fields)) {
		line("", "field "+name, fmt.Sprint(out.Fields[name]))
	}
	for _, s := range out.Sections {
		b.WriteString("section " + Clean(s.ID) + "\n")
		line("  ", "context", strings.Join(s.Context, " > "))
		line("  ", "heading", s.Heading)
		line("  ", "at", s.At)
		line("  ", "location", string(s.Location))
		for i, chunk := range s.Chunks {
			tokens, err := count(chunk.Text)
			if err != nil {
				return err
			}
			fmt.Fprintf(&b, "  chunk %d, %s\n", i+1, Count(tokens, "token"))
			for text := range strings.Lines(chunk.Text) {
				b.WriteString("    | " + Clean(strings.ReplaceAll(strings.TrimRight(text, "\r\n"), "\t", "    ")) + "\n")
			}
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

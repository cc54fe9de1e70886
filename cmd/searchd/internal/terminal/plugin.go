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
			{"files", strings.Join(p.Files, ",")}, {"types", strings.Join(p.MediaTypes, ",")},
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

// A listing is a plugin's output as lines.
type listing struct{ strings.Builder }

func (l *listing) line(indent, label, value string) {
	if value != "" {
		l.WriteString(indent + Clean(label+": "+value) + "\n")
	}
}

func (l *listing) head(indent, title, at string, fields core.Fields) {
	l.line(indent, "title", title)
	l.line(indent, "at", at)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		l.line(indent, "field "+name, fmt.Sprint(fields[name]))
	}
}

func (l *listing) quote(text string) {
	for line := range strings.Lines(text) {
		l.WriteString("    | " + Clean(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")) + "\n")
	}
}

// Document writes one that a reader has found, in full.
func Document(w io.Writer, u core.Upsert) error {
	var l listing
	l.WriteString("document " + Clean(u.Source) + "\n")
	l.head("  ", u.Title, u.At, u.Fields)
	l.line("  ", "media type", u.MediaType)
	l.quote(*u.Text)
	_, err := io.WriteString(w, l.String())
	return err
}

// Chunked writes a chunker's output in full, with the tokens of each chunk.
func Chunked(w io.Writer, out core.Chunked, count func(string) (int, error)) error {
	var l listing
	l.head("", out.Title, out.At, out.Fields)
	for _, s := range out.Sections {
		l.WriteString("section " + Clean(s.ID) + "\n")
		l.line("  ", "context", strings.Join(s.Context, " > "))
		l.line("  ", "heading", s.Heading)
		l.line("  ", "at", s.At)
		l.line("  ", "location", string(s.Location))
		for i, chunk := range s.Chunks {
			tokens, err := count(chunk.Text)
			if err != nil {
				return err
			}
			fmt.Fprintf(&l, "  chunk %d, %s\n", i+1, Count(tokens, "token"))
			l.quote(chunk.Text)
		}
	}
	_, err := io.WriteString(w, l.String())
	return err
}

package format

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"net/url"
	"path"
	"strings"
)

// A visitor takes each token, and may ask to skip the element that one starts.
type visitor func(xml.Token) (skip bool)

// scan visits a file of the archive, if it is there.
func (d *docx) scan(file string, visit visitor) error {
	if d.files[strings.ToLower(file)] == nil {
		return nil
	}
	f, err := d.open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	// The decoder holds a token whole, however long.
	oneToken := &io.LimitedReader{R: &tagGuard{Reader: cancellable{d.ctx, f}}}
	decoder := xml.NewDecoder(oneToken)
	// It holds the tags of the open elements too. For each, open has the bytes of those so far.
	open := []int64{0}
	// skipTo is the depth of the element being skipped, or 0.
	for skipTo := 0; d.flow.size() <= MaxDocument; {
		depth, start := len(open)-1, decoder.InputOffset()
		oneToken.N = MaxDocument + 1 - open[depth]
		token, err := decoder.Token()
		switch {
		case d.err != nil:
			return d.err
		case oneToken.N <= 0:
			return errTooLarge
		case err == io.EOF:
			return nil
		case errors.Is(err, errAttributes):
			return err
		case err != nil || depth > maxXMLDepth:
			return errDocxDamaged
		}
		if _, ok := token.(xml.StartElement); ok {
			open = append(open, open[depth]+decoder.InputOffset()-start)
		}
		if skipTo == 0 && visit(token) {
			skipTo = len(open) - 1
		}
		if _, ok := token.(xml.EndElement); ok {
			open = open[:depth]
			if depth <= skipTo {
				skipTo = 0
			}
		}
	}
	return errTooLarge
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func textOfElement(name string, text *string) visitor {
	inside := false
	return func(token xml.Token) bool {
		if data, ok := token.(xml.CharData); ok && inside {
			*text = string(data)
		}
		e, ok := token.(xml.StartElement)
		inside = ok && e.Name.Local == name
		return false
	}
}

// A relationship leads from one file of the archive to another.
type relationship struct {
	// kind is the last part of its type, such as "footnotes".
	kind, target string
}

// relationships returns those of a file, or with "" those of the archive, by their ids.
func (d *docx) relationships(file string) (map[string]relationship, error) {
	folder, name := path.Split(file)
	all := map[string]relationship{}
	err := d.scan(folder+"_rels/"+name+".rels", func(token xml.Token) bool {
		e, _ := token.(xml.StartElement)
		id, kind, target := attribute(e, "Id"), path.Base(attribute(e, "Type")), attribute(e, "Target")
		if e.Name.Local != "Relationship" || attribute(e, "TargetMode") == "External" || len(all) >= maxDocxItems || len(id+kind+target) > maxRelationship {
			return false
		}
		if !strings.HasPrefix(target, "/") {
			target = folder + target
		}
		target = strings.TrimPrefix(path.Clean(target), "/")
		if plain, err := url.PathUnescape(target); err == nil && d.files[strings.ToLower(target)] == nil {
			target = plain
		}
		all[id] = relationship{strings.Clone(kind), target}
		return false
	})
	return all, err
}

// targetOf returns the first by name of the files that are related in some way, or else usual.
func targetOf(relationships map[string]relationship, kind, usual string) string {
	first := ""
	for _, r := range relationships {
		if r.kind == kind && (first == "" || r.target < first) {
			first = r.target
		}
	}
	return cmp.Or(first, usual)
}

package core

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"searchd/core/internal/write"
	"searchd/internal/limits"
)

// check finds every broken limit and form, but for those inside the ops. Like the other
// checks here, it does not look at stored state.
func (b *Batch) check() error {
	if err := checkCount("ops", len(b.Ops), limits.Ops); err != nil {
		return err
	}
	for i, o := range b.Ops {
		if o.kinds() != 1 {
			return invalid(fmt.Sprintf("ops[%d]", i), "must have exactly one of upsert, patch and delete")
		}
		if o.Delete != nil && o.Delete.Everywhere {
			return invalid(fmt.Sprintf("ops[%d].delete.everywhere", i), "cannot be part of a batch, which writes one ref: send that delete alone")
		}
	}
	if (b.Stream != "") != (b.Sequence != nil) {
		return invalid("stream", "goes together with sequence: give both or neither")
	}
	return cmp.Or(checkName("stream", b.Stream, limits.Label), b.Mark.check())
}

func (o Op) kinds() (n int) {
	for _, given := range [...]bool{o.Upsert != nil, o.Patch != nil, o.Delete != nil} {
		if given {
			n++
		}
	}
	return n
}

func (d *Delete) check() error {
	return checkTarget(d.Source, d.Filter, d.Replaces, "delete every source: give one, or drop the scope")
}

// checkTarget checks what a delete or a patch applies to. It is told what an empty filter would do.
func checkTarget(source string, filter Filter, replaces *string, would string) error {
	switch {
	case filter == nil:
		return checkSource(source, replaces)
	case source != "":
		return invalid("filter", "stands in place of source: give only one of them")
	case replaces != nil:
		return invalid("replaces", "goes only with source: leave it out")
	case len(filter) == 0:
		return invalid("filter", "has no condition, and would %s", would)
	}
	return nil
}

func (u *Upsert) check() error {
	return cmp.Or(checkSource(u.Source, u.Replaces), checkName("revision", u.Revision, limits.Revision),
		checkHead(u.Title, u.At), u.checkSpace(), u.Embed.check(), u.Searchable.Check(), u.checkBody())
}

func (e Embed) check() error {
	if e != "" && e != EmbedNow && e != EmbedLater {
		return invalid("embed", `must be "now" or "later"`)
	}
	return nil
}

func checkSource(id string, replaces *string) error {
	return cmp.Or(checkRequiredName("source", id, limits.SourceID), checkName("replaces", or(replaces, ""), limits.Revision))
}

func checkHead(title, at string) error {
	return cmp.Or(checkText("title", title, limits.Heading), checkName("at", at, limits.At))
}

func (u *Upsert) checkSpace() error {
	switch {
	case u.Space != nil && (u.WordsOnly || u.Embedder == NoEmbedder):
		return invalid("space", "is given, but the request also asks for words only: leave one out")
	case u.WordsOnly && u.Embedder != "" && u.Embedder != NoEmbedder:
		return invalid("embedder", "is given, but space is null, which means words only: leave one out")
	}
	return cmp.Or(checkSpace("space", u.Space), checkName("embedder", u.Embedder, limits.Label), u.Origin.check())
}

func (u *Upsert) checkBody() error {
	switch {
	case u.Text != nil && u.Sections != nil:
		return invalid("text", "stands in place of sections: give only one of them")
	case u.Text != nil && u.CutBy != nil:
		return invalid("cut_by", "goes only with sections: leave it out")
	case u.Text != nil:
		return cmp.Or(checkText("text", *u.Text, limits.Document), checkText("default_title", u.DefaultTitle, limits.Heading),
			checkName("media_type", u.MediaType, limits.Label), checkName("chunker", u.Chunker, limits.Label))
	case u.Sections == nil:
		return invalid("sections", "is required, unless text is given; an empty list keeps the source with no chunks")
	case u.MediaType != "":
		return invalid("media_type", "goes only with text: leave it out")
	case u.DefaultTitle != "":
		return invalid("default_title", "goes only with text: give title instead")
	case u.Chunker != "":
		return invalid("chunker", "goes only with text: leave it out")
	}
	return cmp.Or(u.CutBy.check(), checkSections(u.Sections, u.Space))
}

func checkSections(sections []Section, space *Space) error {
	if err := checkCount("sections", len(sections), limits.Sections); err != nil {
		return err
	}
	chunks, ids := 0, make(map[string]int, len(sections))
	for i := range sections {
		section := &sections[i]
		chunks += len(section.Chunks)
		if chunks > limits.Chunks {
			return invalid("sections", "have more than %d chunks in all: split the source", limits.Chunks)
		}
		err := checkSection(section, space)
		if first, taken := ids[section.ID]; taken {
			err = invalid("id", "is the same as that of sections[%d]: make it unique in the source", first)
		}
		if err != nil {
			return within(fmt.Sprintf("sections[%d].", i), err)
		}
		ids[section.ID] = i
	}
	return nil
}

func checkSection(s *Section, space *Space) error {
	err := cmp.Or(
		checkRequiredName("id", s.ID, limits.SectionID),
		checkText("heading", s.Heading, limits.Heading),
		checkCount("context", len(s.Context), limits.ContextItems),
		checkName("at", s.At, limits.At),
		checkLocation(s.Location),
	)
	if err != nil {
		return err
	}
	for i, item := range s.Context {
		if err := checkText("", item, limits.ContextItem); err != nil {
			return within(fmt.Sprintf("context[%d]", i), err)
		}
	}
	for i := range s.Chunks {
		if err := checkChunk(&s.Chunks[i], space); err != nil {
			return within(fmt.Sprintf("chunks[%d].", i), err)
		}
	}
	return nil
}

func checkChunk(c *Chunk, space *Space) error {
	if c.Hash != "" {
		if err := checkHash("hash", c.Hash); err != nil {
			return err
		}
	}
	if c.Vector != nil {
		if space == nil {
			return invalid("vector", "needs the request's space: give one, or leave the vectors out")
		}
		if err := checkVector("vector", c.Vector, space.Dimensions); err != nil {
			return err
		}
	}
	return checkText("text", c.Text, limits.ChunkText)
}

func checkLocation(given []byte) error {
	location := jsontext.Value(storedLocation(given))
	switch {
	case location == nil:
		return nil
	case len(location) > limits.Location:
		return invalid("location", "has %d bytes, over the limit of %d: shorten it", len(location), limits.Location)
	case location.Kind() != '{' || !location.IsValid():
		return invalid("location", "must be a JSON object with no repeated key")
	}
	return nil
}

// storedLocation is a location as given, less its white space if that is what
// takes it over the limit, and nil if it is absent.
func storedLocation(given []byte) []byte {
	given = bytes.TrimSpace(given)
	if len(given) == 0 || string(given) == "null" {
		return nil
	}
	if len(given) > limits.Location {
		if compact := jsontext.Value(given).Clone(); compact.Compact() == nil {
			return compact
		}
	}
	return given
}

func checkCount(path string, n, limit int) error {
	if n > limit {
		return invalid(path, "has %d items, over the limit of %d: send fewer", n, limit)
	}
	return nil
}

func checkText(path, text string, limit int) error {
	switch {
	case len(text) > limit:
		return invalid(path, "has %d bytes, over the limit of %d: shorten it", len(text), limit)
	case !utf8.ValidString(text):
		return invalid(path, "is not valid UTF-8: convert it")
	}
	return nil
}

func checkName(path, name string, limit int) error {
	if err := checkText(path, name, limit); err != nil {
		return err
	}
	if strings.ContainsFunc(name, unicode.IsControl) {
		return invalid(path, "holds a control character: remove it")
	}
	return nil
}

func checkRequiredName(path, name string, limit int) error {
	if name == "" {
		return invalid(path, "is required, and must have 1 to %d bytes", limit)
	}
	return checkName(path, name, limit)
}

func validScopeName(name string) bool {
	for i, c := range []byte(name) {
		if (c < 'a' || c > 'z') && (c < '0' || c > '9') && (i == 0 || c != '_' && c != '-') {
			return false
		}
	}
	return name != "" && len(name) <= limits.ScopeName
}

func checkHash(path, hash string) error {
	if len(hash) != 64 || strings.Trim(hash, "0123456789abcdef") != "" {
		return invalid(path, "must be 64 lower-case hex digits")
	}
	return nil
}

// checkSpace accepts nil.
func checkSpace(path string, space *Space) error {
	if space == nil {
		return nil
	}
	if space.Dimensions < 1 || space.Dimensions > limits.Dimensions {
		return invalid(path+".dimensions", "is %d; it must be 1 to %d", space.Dimensions, limits.Dimensions)
	}
	if err := checkRequiredName(path+".model", space.Model, limits.Model); err != nil {
		return err
	}
	return checkName(path+".version", or(space.Version, ""), limits.Model)
}

func checkVector(path string, vector Vector, dimensions int) error {
	if len(vector) != dimensions {
		return invalid(path, "has %d elements, but the space has %d dimensions", len(vector), dimensions)
	}
	const exponent = 0x7f800000 // All set in an infinity or a NaN.
	for i, x := range vector {
		if math.Float32bits(x)&exponent == exponent {
			return invalid(fmt.Sprintf("%s[%d]", path, i), "is not a finite number")
		}
	}
	return nil
}

// cleanFields checks fields, and returns a copy without nil values and with
// every integer an int64.
func cleanFields(path string, fields Fields) (Fields, error) {
	var clean Fields
	for key, value := range fields {
		if !validFieldName(key) {
			return nil, invalid(path, `the key %.80q must have 1 to %d bytes of UTF-8, hold no control character, and not start with "$"`, key, limits.FieldKey)
		}
		if value == nil {
			continue
		}
		value, err := cleanValue(value)
		if err != nil {
			return nil, within(path+"."+key, err)
		}
		if clean == nil {
			clean = make(Fields, len(fields))
		}
		clean[key] = value
	}
	return clean, checkCount(path, write.CountFields(clean), limits.Fields)
}

func cleanValue(value any) (any, error) {
	items, ok := value.([]any)
	if !ok {
		return cleanScalar(value)
	}
	if err := checkCount("", len(items), limits.FieldItems); err != nil {
		return nil, err
	}
	clean, copied := items, false
	for i, item := range items {
		scalar, err := cleanScalar(item)
		if err != nil {
			return nil, within(fmt.Sprintf("[%d]", i), err)
		}
		if scalar == item { // A request's memory is not yet charged, so it is not copied in vain.
			continue
		}
		if !copied {
			clean, copied = slices.Clone(items), true
		}
		clean[i] = scalar
	}
	return clean, nil
}

func cleanScalar(value any) (any, error) {
	switch v := value.(type) {
	case string:
		return value, checkText("", v, limits.FieldString)
	case int:
		return int64(v), nil
	case int64, bool:
		return value, nil
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, invalid("", "is not a finite number")
		}
		return value, nil
	}
	return nil, invalid("", "must be a string, a 64-bit integer, a float, a boolean, or one flat array of those")
}

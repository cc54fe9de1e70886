package query

import (
	"context"

	"searchd/core/internal/fault"
	"searchd/internal/budget"
	"searchd/internal/limits"
)

// What an answer's JSON takes besides its strings, about.
const (
	hitBytes       = 300
	wordShareBytes = 150
	valueBytes     = 24
)

// entryBytes is the memory of a count in a map of facet values or of terms, besides its key.
const entryBytes = 96

// answerCopies is how often an answer is in memory: as it was read, in core's types, and
// as JSON.
const answerCopies = 3

// chargeEvery is the growth after which memory is charged, so a little never is.
const chargeEvery = 16 << 10

// An AnswerSize counts the bytes of an answer as it grows. The zero value is empty.
type AnswerSize struct{ parts, bytes, charged int }

// Add counts one part, after which so many more will come. It fails if the answer has
// passed its limit, if the memory of reads is used up, or if the context has ended.
//
// It charges for the parts to come as if they were like those so far. Otherwise many large
// answers would grow side by side until the memory ran out, and all but one be thrown away.
func (a *AnswerSize) Add(ctx context.Context, bytes, toCome int) error {
	a.parts, a.bytes = a.parts+1, a.bytes+bytes
	if err := CheckAnswer(a.bytes); err != nil {
		return err
	}
	switch {
	case a.bytes-a.charged >= chargeEvery:
		expected := min(a.bytes+a.bytes/a.parts*toCome, limits.Answer)
		growth := expected - a.charged
		a.charged = expected
		return Charge(ctx, answerCopies*growth)
	case toCome == 0 && a.charged > a.bytes:
		budget.Refund(ctx, int64(answerCopies*(a.charged-a.bytes)))
	}
	return ctx.Err()
}

// CheckAnswer refuses an answer of too many bytes.
func CheckAnswer(bytes int) error {
	if bytes > limits.Answer {
		return fault.Invalid("limit", "the answer would be over the limit of %d MiB on an answer: ask for fewer hits and page with offset, or for less in include and facets", limits.Answer>>20)
	}
	return nil
}

// Charge takes memory from the request's budget, and looks at its context.
func Charge(ctx context.Context, bytes int) error {
	if err := budget.Charge(ctx, int64(bytes)); err != nil {
		return err
	}
	return ctx.Err()
}

// holdEvery is more memory than an ordinary search needs for its work.
const holdEvery = 256 << 10

// hold charges memory that the Searcher needs until it closes, and looks at its context.
func (s *Searcher) hold(bytes int) error {
	s.uncharged += bytes
	if s.uncharged >= holdEvery {
		if err := budget.Charge(s.task, int64(s.uncharged)); err != nil {
			return err
		}
		s.charged, s.uncharged = s.charged+s.uncharged, 0
	}
	return s.task.Err()
}

// size returns about the length of a hit's JSON.
func (c *Content) size() int {
	n := hitBytes + len(c.Revision) + len(c.Title) + len(c.Heading) + len(c.Location) + len(c.Snippet) + valueBytes/2*len(c.Highlights) + escapedSize(c.Text)
	n += c.Marks.size()
	for _, item := range c.Context {
		n += len(item)
	}
	for _, texts := range [][]string{c.Before, c.After} {
		for _, text := range texts {
			n += escapedSize(text)
		}
	}
	for _, word := range c.Words {
		n += wordShareBytes + len(word.Typed) + len(word.Term)
	}
	for name, value := range c.Fields {
		n += len(name) + ValueSize(value)
	}
	return n
}

// ValueSize returns about the length of a field's value in JSON.
func ValueSize(value any) (n int) {
	switch v := value.(type) {
	case string:
		return escapedSize(v) + 4
	case []any:
		for _, item := range v {
			n += ValueSize(item)
		}
	}
	return n + valueBytes
}

// escapedSize counts the six bytes that JSON takes for most control characters.
func escapedSize(text string) int {
	n := len(text)
	for _, b := range []byte(text) {
		if b < ' ' && b != '\n' && b != '\t' && b != '\r' {
			n += 5
		}
	}
	return n
}

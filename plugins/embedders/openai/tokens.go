package main

import (
	"errors"
	"sort"
	"strings"

	"searchd/plugins/internal/modelfile"
	"searchd/plugins/internal/tokeniser"
	"searchd/plugins/sdk"
)

// A counter measures texts with the tokeniser that the user has named, or else by estimates.
type counter struct {
	named bool
	exact *tokeniser.Tokeniser
}

// load must precede the other methods.
func (c *counter) load() (err error) {
	if !c.named || c.exact != nil {
		return nil
	}
	file, ok := modelfile.Text("tokenizer.json")
	if !ok {
		return sdk.Unavailable("the option tokeniser names a model that has no tokenizer.json: name one that has, or remove the option")
	}
	if c.exact, err = tokeniser.Unmarked(file); err != nil {
		return errors.New("cannot use tokenizer.json: " + err.Error() + "; remove the option tokeniser to have tokens estimated")
	}
	return nil
}

func (c *counter) count(text string) int {
	if c.named {
		return c.exact.Count(text)
	}
	return mostTokens(text)
}

// join returns a prefix and as much of a text as leaves both within limit tokens.
func (c *counter) join(prefix, text string, limit int) string {
	if !c.named {
		return prefix + cutTokens(text, limit-leastTokens(prefix))
	}
	start := func(bytes int) string { return prefix + strings.ToValidUTF8(text[:bytes], "") }
	overflows := func(bytes int) bool { return len(c.exact.Append(nil, start(bytes), limit+1)) > limit }
	// Doubling keeps the work in proportion to the window, however long the text is.
	end := min(len(text), 8*limit)
	for !overflows(end) {
		if end == len(text) {
			return prefix + text
		}
		end = min(len(text), 2*end)
	}
	return start(sort.Search(end, func(bytes int) bool { return overflows(bytes + 1) }))
}

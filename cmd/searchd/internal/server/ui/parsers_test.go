package ui_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/chromedp/chromedp"

	"searchd/cmd/searchd/internal/endtoend"
	"searchd/cmd/searchd/internal/server/ui"
	"searchd/core"
	"searchd/internal/testkit/check"
)

var (
	parserSeed  = flag.Uint64("parser-seed", 1, "the seed of the inputs for the page's parsers")
	parserCases = flag.Int("parser-cases", 2000, "how many inputs a parser of the page gets, unless it is slow")
)

// A parserCase is an input, and the result that a reference in Go expects of it. A
// nil want accepts any result, but no exception.
type parserCase struct{ input, want any }

// A pageParser is one thing that the page reads.
type pageParser struct {
	name string
	// script is a JavaScript function from an input to its result.
	script string
	next   func(fuzzer) parserCase
	// cost divides the number of inputs, for a script that is slow because it navigates.
	cost int
}

// showSearch is a JavaScript function that goes to an address of the Search tab, and waits
// until it is drawn. It sends the event itself, since a browser sends none for the same address.
const showSearch = `async fragment => {
	history.replaceState(null, "", fragment);
	dispatchEvent(new HashChangeEvent("hashchange"));
	do await new Promise(requestAnimationFrame); while (document.querySelector("[aria-busy=true]"));
}`

func TestThePagesParsersAgreeWithReferences(t *testing.T) {
	t.Parallel()
	browser := chromium(t)
	s := endtoend.New(t, endtoend.Options{Config: `defaults = { embedder = "none" }`})
	s.Start()
	_, err := s.Upsert(t.Context(), "default", *note("tea", "Tea", "Tea", "Steep the tea.", core.Fields{"kind": "green"}))
	check.NoError(t, err)

	for _, parser := range []pageParser{
		jsonParser, errorBodyParser, highlightParser, metricsParser, addressParser, addressRoundTrip, signInLinkParser, searchAddressParser,
	} {
		t.Run(parser.name, func(t *testing.T) {
			p := newTab(browser, t)
			p.do(chromedp.Navigate(ui.Link(s.URL, endtoend.Token)))
			p.see("h3", "Tea")
			parser.fuzz(p)
		})
	}
}

// fuzz stops after the first batch that has a failure.
func (parser pageParser) fuzz(p *tab) {
	f := fuzzer{rand.New(rand.NewPCG(*parserSeed, 0))}
	for left := max(*parserCases/max(parser.cost, 1), 1); left > 0 && !p.t.Failed(); left -= 500 {
		cases := make([]parserCase, min(left, 500))
		for i := range cases {
			cases[i] = parser.next(f)
		}
		parser.compare(p, cases)
	}
}

func (parser pageParser) compare(p *tab, cases []parserCase) {
	inputs := make([]any, len(cases))
	for i, c := range cases {
		inputs[i] = c.input
	}
	// Both ways the values travel as JSON text, in which "__proto__" is a key like any other.
	answer := run(p, chromedp.Evaluate[string](fmt.Sprintf(`(async () => {
		const results = [];
		for (const input of JSON.parse(%s)) {
			results.push(await (%s)(input).then(got => ({got}), error => ({threw: String(error)})));
		}
		return JSON.stringify(results);
	})()`, js(js(inputs)), parser.script), chromedp.EvalAwaitPromise))
	var results []struct {
		Got   any
		Threw string
	}
	check.NoError(p.t, json.Unmarshal([]byte(answer), &results))
	check.Equal(p.t, len(results), len(cases))

	failures := 0
	for i, c := range cases {
		var want any
		check.NoError(p.t, json.Unmarshal(check.Must(json.Marshal(c.want)), &want))
		switch result := results[i]; {
		case result.Threw != "":
			p.t.Errorf("%s\nthrew %s", js(c.input), result.Threw)
		case want != nil && !reflect.DeepEqual(result.Got, want):
			p.t.Errorf("%s\n got %s\nwant %s", js(c.input), js(result.Got), js(want))
		default:
			continue
		}
		if failures++; failures == 5 {
			p.t.FailNow()
		}
	}
}

package ui_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
)

// jsonParser holds json.js to encoding/json, both as it reads a text and as it reads its
// own writing of the value.
var jsonParser = pageParser{
	name: "JSON",
	script: `async text => {
		const {Exact, parse, stringify} = await import("./json.js");
		const tagged = v => v instanceof Exact ? "exact " + v : typeof v == "string" ? "string " + v
			: Array.isArray(v) ? v.map(tagged)
			: v && typeof v == "object" ? Object.fromEntries(Object.entries(v).map(([key, v]) => [key, tagged(v)])) : v;
		let value;
		try {
			value = parse(text);
		} catch (error) {
			return error.name;
		}
		return {read: tagged(value), again: tagged(parse(stringify(value)))};
	}`,
	next: func(f fuzzer) parserCase {
		text := f.mutated(f.jsonValue(3))
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		var value any
		if !json.Valid([]byte(text)) || decoder.Decode(&value) != nil {
			return parserCase{text, "SyntaxError"}
		}
		value = taggedJSON(value)
		return parserCase{text, map[string]any{"read": value, "again": value}}
	},
}

// taggedJSON marks the strings of a value, and the numbers that must keep their text.
func taggedJSON(value any) any {
	switch v := value.(type) {
	case string:
		return "string " + v
	case json.Number:
		n, err := v.Float64()
		if err != nil || math.Abs(n) >= 1<<53 && !strings.ContainsAny(string(v), ".eE") {
			return "exact " + string(v)
		}
		return n
	case []any:
		for i := range v {
			v[i] = taggedJSON(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = taggedJSON(v[key])
		}
	}
	return value
}

// errorBodyParser gets what a proxy might answer, as well as the server's own errors.
var errorBodyParser = pageParser{
	name:   "ErrorBodies",
	script: `async body => new (await import("./api.js")).ApiError(502, body).message`,
	next: func(f fuzzer) parserCase {
		body := f.mutated(f.oneOf(`{"message":`+js(f.text())+`}`, `{"message":`+f.jsonValue(1)+`}`, f.jsonValue(1)))
		var fields map[string]json.RawMessage
		var message string
		if json.Unmarshal([]byte(body), &fields) != nil || json.Unmarshal(fields["message"], &message) != nil || message == "" {
			message = "The answer had status 502."
		}
		return parserCase{body, message}
	},
}

// highlightParser puts a page of made-up snippets into the server's answer to a search.
var highlightParser = pageParser{
	name: "Highlights",
	cost: 60,
	script: `async snippets => {
		window.realFetch ??= fetch;
		window.fetch = async (path, call) => {
			const answer = await (await realFetch(path, call)).json(), hit = answer.results?.[0];
			if (hit) answer.results = snippets.map(({snippet, highlights}, i) => ({...hit, rank: i + 1, source: "s" + i, snippet, highlights}));
			return Response.json(answer);
		};
		await (` + showSearch + `)("#/search?q=tea+-x" + Math.trunc(performance.now()));
		return [...document.querySelectorAll(".snippet")].map((shown, i) => [...shown.childNodes]
			.map(n => n.nodeName == "MARK" && !snippets[i].stray ? "«" + n.textContent + "»" : n.textContent).join(""));
	}`,
	next: func(f fuzzer) parserCase {
		var snippets [10]fuzzedSnippet
		var want [10]string
		for i := range snippets {
			snippets[i], want[i] = f.snippet()
		}
		return parserCase{snippets, want}
	},
}

type fuzzedSnippet struct {
	Snippet    string   `json:"snippet"`
	Highlights [][2]int `json:"highlights"`
	// Stray says that a range may be out of order, overlap or pass an end of the text.
	// Then any marks will do, but the text must still be whole.
	Stray bool `json:"stray"`
}

// snippet also returns the text to be shown, with its marks as «».
func (f fuzzer) snippet() (s fuzzedSnippet, shown string) {
	s.Highlights = [][2]int{}
	for range f.IntN(5) {
		plain, word := f.text(), f.oneOf(awkwardPieces...)+f.text()
		from := len(s.Snippet) + len(plain)
		s.Highlights = append(s.Highlights, [2]int{from, from + len(word)})
		s.Snippet, shown = s.Snippet+plain+word, shown+plain+"«"+word+"»"
	}
	rest := f.text()
	s.Snippet += rest
	if s.Stray = f.IntN(3) == 0; !s.Stray {
		return s, shown + rest
	}
	ends := []int{-1, len(s.Snippet), len(s.Snippet) + 3}
	for start := range s.Snippet {
		ends = append(ends, start)
	}
	stray := [2]int{ends[f.IntN(len(ends))], ends[f.IntN(len(ends))]}
	s.Highlights = slices.Insert(s.Highlights, f.IntN(len(s.Highlights)+1), stray)
	return s, s.Snippet
}

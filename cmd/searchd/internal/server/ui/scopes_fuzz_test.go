package ui_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"searchd/cmd/searchd/internal/endtoend"
	"searchd/cmd/searchd/internal/server/ui"
	"searchd/internal/testkit/check"
)

// scopesFuzzer returns the first inputs for which a parser breaks a rule.
const scopesFuzzer = `(async () => {
	const [{formatSynonyms, parseSynonyms}, {tokenInLink}, {columnsOf}, {fileOf}] =
		await Promise.all(["synonyms", "token", "header", "stored"].map(name => import("./" + name + ".js")));
	let seed = 1;
	const below = n => Math.floor((seed = seed * 48271 % 2147483647) / 2147483647 * n);
	const some = (least, most, make) => Array.from({length: least + below(most - least + 1)}, make);
	const pieces = [..."\"\\,;|\t\n\r {}[]:#./%+&=ab7é😀\u00a0\u2028\0", "\ud800", "%2B", "%e9", ".csv"];
	const noise = most => some(0, most, () => pieces[below(pieces.length)]).join("");
	const same = (a, b) => JSON.stringify(a) == JSON.stringify(b);
	const rules = {
		"written synonyms read back": [() => some(0, 3, () => some(2, 4, () => noise(6))), groups => same(parseSynonyms(formatSynonyms(groups)), groups)],
		"any text is groups or names a line": [() => noise(24), text => {
			try {
				return parseSynonyms(text).every(group => group.length > 1 && group.every(phrase => typeof phrase == "string"));
			} catch (error) {
				return error instanceof SyntaxError && /^Line \d+ /.test(error.message);
			}
		}],
		"a token survives its link": [() => "k" + some(0, 20, () => String.fromCharCode(32 + below(95))).join("") + "k", token =>
			tokenInLink("#token=" + encodeURIComponent(token)) == token && (token.includes("%") || tokenInLink("#token=" + token) == token)],
		"any link gives what a header can carry": [() => noise(6), text => /^[ -~]*$/.test(tokenInLink("#token=" + text)) && tokenInLink("#/" + text) === undefined],
		"any start of a file gives distinct names": [() => noise(40), text => ["a.csv", "a.json", "a.jsonl"].map(name => columnsOf(name, text))
			.every(names => new Set(names).size == names.length && names.every(name => name && name == name.trim()))],
		"a record's keys are its columns": [() => some(1, 4, (_, i) => "k" + noise(5) + i), keys => {
			const record = JSON.stringify(Object.fromEntries(keys.map(key => [key, {inner: noise(5)}])));
			return same(columnsOf("a.jsonl", record + "\n" + record.slice(0, below(record.length))), keys) && same(columnsOf("a.json", '{"items": [' + record), keys);
		}],
		"a source is its file or a part of it": [() => noise(10), source => (fileOf(source) == source || source.startsWith(fileOf(source) + "#")) && fileOf("c#/a.csv#" + source) == "c#/a.csv"],
	};
	return Object.entries(rules).flatMap(([rule, [make, holds]]) =>
		some(3000, 3000, make).filter(input => !holds(input)).slice(0, 3).map(input => rule + ": " + JSON.stringify(input)));
})()`

func (s servedSite) fuzzesParsers(t *testing.T) {
	p := s.open(t, endtoend.Token, "/search")
	for _, broken := range run(p, chromedp.Evaluate[[]string](scopesFuzzer, chromedp.EvalAwaitPromise)) {
		t.Error(broken)
	}
	const token = "a b+c%41&d#="
	read := `import("./token.js").then(({tokenInLink}) => tokenInLink(new URL(` + js(ui.Link(s.URL, token)) + `).hash))`
	check.Equal(t, run(p, chromedp.Evaluate[string](read, chromedp.EvalAwaitPromise)), token)
}

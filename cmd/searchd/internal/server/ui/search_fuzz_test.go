package ui_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"searchd/cmd/searchd/internal/endtoend"
)

// runSeeded runs a script that has random(n), oneOf(list) and fault(why, input), and reports its first faults.
func (s site) runSeeded(t *testing.T, script string) {
	p := s.open(t, endtoend.Token, "/search?scope=files")
	for _, fault := range run(p, chromedp.Evaluate[[]string](`(async () => {
		let state = 1;
		const random = n => (state = state * 48271 % 2147483647) % n, oneOf = list => list[random(list.length)];
		const faults = [], fault = (why, input) => faults.push(why + ": " + JSON.stringify(input).slice(0, 400));
		`+script+`
		return faults.slice(0, 5);
	})()`, chromedp.EvalAwaitPromise)) {
		t.Error(fault)
	}
}

func (s site) fuzzesMarkdown(t *testing.T) {
	s.runSeeded(t, `
		const {readMarkdown, hasMarks} = await import("./markdown.js");
		const tick = "\x60", tags = "a blockquote code del em h4 h5 hr li ol p pre strong table td th tr ul".split(" "), met = new Set();
		const keeping = ["\n", "\n", "\n\n", "\r\n", " ", " ", "  ", "*", "**", "***", "_", "__", "~~ ", " ~~a~~ ", tick + " ", "\n# ", "\n### ", "\n> ", "\n- ", "\n1. ",
			"|", "\n|-|-|\n", "\n---\n", "\\", "[", "]", "<b>", "<img src=x>", "<https://a.b>", "é😀", "\u2028", "\ud800", "\0"];
		// A link's address and the name of a fence's language are not shown, so these may hide words.
		const hiding = ["\n" + tick.repeat(3), "\n~~~", "![", "](", ")", "](https://a.b)", "](javascript:x)", "](//a.b)", "](data:x)", "](mailto:a)"];
		const text = (trees, input, linked) => trees.map(tree => {
			if (typeof tree == "string") return tree;
			met.add(tree.tag);
			if (!tags.includes(tree.tag)) fault("the tag " + tree.tag, input);
			if (tree.href !== undefined && (linked || !/^(https?|mailto):/.test(tree.href))) fault("the link " + tree.href, input);
			return text(tree.children, input, linked || tree.tag == "a");
		}).join(" ");
		for (let round = 0; round < 4000; round++) {
			const pieces = round % 2 ? keeping : [...keeping, ...hiding], words = [];
			const word = () => words[words.push("w" + words.length + "x") - 1];
			const chunks = [0, 1].map(() => Array.from({length: random(30)}, () => random(3) ? oneOf(pieces) : word()).join(""));
			const shown = text(readMarkdown(chunks).flat(), chunks).match(/w\d+x/g) ?? [];
			if (round % 2 && shown.join() != words.join()) fault("words were lost or moved", chunks);
		}
		if (met.size < tags.length) fault("some tags were never made", [...met]);

		// Each is as long as a chunk may be. One that stalled or overflowed the stack would fail the test.
		for (const piece of [...keeping, ...hiding, "> ", "- ", "*a ", "[a](", "[[a]", "<http://", "a" + tick, "- a\n  "]) {
			const long = piece.repeat(32768 / piece.length) + "end";
			hasMarks(long);
			if (!text(readMarkdown([long])[0], piece).includes("end") && !hiding.includes(piece)) fault("the end was lost", piece);
		}`)
}

func (s site) fuzzesSearchAddress(t *testing.T) {
	s.runSeeded(t, `
		const {readSearch, matching, ordering, DamagedAddress} = await import("./query.js");
		const {chips} = await import("./picks.js"), {stringify} = await import("./json.js");
		const scalar = () => oneOf(['"a"', '""', '"$at"', '"file.folder"', '"__proto__"', "0", "-2.5", "1e999", "9007199254740995", "true", "null"]);
		const keys = ["from", "to", "below", "field", "filter", "factor", "weight", "half_life", "__proto__", "toString"];
		const some = make => Array.from({length: random(3)}, make).join();
		const object = depth => "{" + some(() => '"' + oneOf(keys) + '":' + any(depth - 1)) + "}";
		const any = depth => depth <= 0 ? scalar() : oneOf([scalar, object, () => "[" + some(() => any(depth - 1)) + "]"])(depth);
		const damaged = json => random(10) ? json : json.slice(0, random(json.length));
		const makers = {
			only: () => "[[" + scalar() + "," + any(1) + "]]",
			boost: () => "[" + oneOf([any(2), '{"field":' + scalar() + "}", '{"filter":' + object(1) + ',"factor":' + scalar() + "}"]) + "]",
			facets: () => any(1),
		};
		let read = 0, refused = 0;
		for (let round = 0; round < 5000; round++) {
			const params = {}, name = oneOf(Object.keys(makers)), keyed = !random(4);
			params[name] = damaged(makers[name]());
			for (const key of ["q", "like", "like_section", "sort", "page", "mode", "rerank", "typos"]) {
				if (random(2)) params[key] = oneOf(["", " ", "tea", "a:b:asc", "$title:desc", ":asc", "-1", "2.5", "1e99", "semantic"]);
			}
			try {
				const search = readSearch(params, keyed), body = stringify({...matching(search, keyed), ...ordering(search)}), request = JSON.parse(body);
				read++;
				if (!Number.isInteger(search.page) || search.page < 1 || search.page > 999) fault("the page", params);
				if (search.rerank && (request.sort || !request.q) || request.like && request.q) fault("keys that exclude each other", params);
				if (keyed && (request.like || request.typos || request.prefix || search.rerank)) fault("what keyed terms refuse", params);
				if (/null|\{\}/.test(body.replace(/^\{"filter":\{\}/, ""))) fault("an empty condition", params);
				if (/undefined|\[object/.test(chips(search).textContent ?? "")) fault("a stray value", params);
			} catch (error) {
				if (error instanceof DamagedAddress) refused++;
				else fault(error, params);
			}
		}
		if (read < 500 || refused < 500) fault("too few of one outcome", {read, refused});`)
}

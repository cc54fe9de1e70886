package ui_test

import (
	"net/url"
	"strings"
	"unicode/utf8"

	"searchd/cmd/searchd/internal/server/ui"
	"searchd/internal/testkit/check"
)

// addressParser holds the reading of a fragment to net/url, where that accepts it.
var addressParser = pageParser{
	name: "Addresses",
	cost: 16,
	script: `async fragment => {
		history.replaceState(null, "", fragment);
		return (await import("./address.js")).address();
	}`,
	next: func(f fuzzer) parserCase {
		query := f.mutated(f.repeat(4, "&", func() string { return url.QueryEscape(f.text()) + "=" + url.QueryEscape(f.text()) }))
		fragment := "#/search?" + query
		// A browser drops these from any address before the page sees it.
		query = strings.TrimRight(strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(query), " \x00")
		values, err := url.ParseQuery(strings.TrimPrefix(query, "?"))
		if err != nil || !utf8.ValidString(check.Must(url.QueryUnescape(query))) {
			return parserCase{fragment, nil}
		}
		params := map[string]string{}
		for name, all := range values {
			params[name] = all[len(all)-1]
		}
		return parserCase{fragment, map[string]any{"tab": "search", "params": params}}
	},
}

var addressRoundTrip = pageParser{
	name: "AddressesThatThePageWrites",
	cost: 16,
	script: `async ({tab, params}) => {
		const {address, link} = await import("./address.js");
		history.replaceState(null, "", link(tab, params));
		return address();
	}`,
	next: func(f fuzzer) parserCase {
		params := map[string]string{}
		for range f.IntN(5) {
			params[f.text()] = f.oneOf(awkwardPieces...) + f.text()
		}
		state := map[string]any{"tab": f.oneOf("search", "scopes", "plugins", "health"), "params": params}
		return parserCase{state, state}
	},
}

// signInLinkParser must keep the very token that the server put in a link.
var signInLinkParser = pageParser{
	name: "SignInLinks",
	cost: 40,
	script: `async link => {
		const {token} = await import("./api.js");
		// No answer comes, since a refusal would make the page forget the token.
		window.fetch = () => new Promise(() => {});
		await new Promise(heard => (addEventListener("hashchange", heard, {once: true}), location.assign(link)));
		return {token: token(), shown: location.hash.includes("token")};
	}`,
	next: func(f fuzzer) parserCase {
		// A token is printable ASCII with no space.
		token := "k" + f.repeat(20, "", func() string { return f.oneOf(string(rune('!'+f.IntN(94))), f.oneOf("+", "%2B", "%", "&", "#", "=")) })
		return parserCase{ui.Link("", token), map[string]any{"token": token, "shown": false}}
	},
}

// searchAddressParser gives the Search tab addresses that someone has edited or cut short. It
// may refuse one, but must say why in its own words, and must send the server only JSON.
var searchAddressParser = pageParser{
	name: "SearchParameters",
	cost: 40,
	script: `async fragment => {
		const faults = [], realFetch = fetch;
		window.fetch = (path, call) => {
			try { JSON.parse(call.body ?? "0") } catch { faults.push("sent " + call.body) }
			return realFetch(path, call);
		};
		await (` + showSearch + `)(fragment);
		window.fetch = realFetch;
		return faults.concat(document.body.innerText.match(/undefined|NaN|\[object|Something went wrong/) ?? []);
	}`,
	next: func(f fuzzer) parserCase {
		pick := func() string {
			return f.oneOf(`["kind","green"]`, `["kind",`+f.jsonValue(1)+`]`, `["kind"]`, f.jsonValue(1))
		}
		values := url.Values{"q": {f.oneOf("tea", "", f.text())}}
		for _, param := range [][2]string{
			{"only", "[" + f.repeat(2, ",", pick) + "]"},
			{"page", f.oneOf("2", f.jsonNumber())},
			{"mode", f.oneOf("lexical", "semantic")},
			{"compare", f.oneOf("modes", "ref:main")},
			{"ref", "main"},
			{"source", "tea"},
		} {
			if f.IntN(4) == 0 || param[0] == "only" && f.IntN(2) == 0 {
				values.Set(param[0], f.mutated(param[1]))
			}
		}
		return parserCase{"#/search?" + values.Encode(), []string{}}
	},
}

package main

import (
	"testing"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

func TestOrderFlagsMakeTheRequestThatAServerReadsBack(t *testing.T) {
	for want, flags := range map[string]orderFlags{
		`{"sort":{"field":"a:b","order":"desc"}}`: {Sort: sortFlag{[]string{"a:b:desc"}}},
		`{"sort":[{"field":"$title","order":"desc","as":"text"},{"field":"time","as":"time"},{"field":"$score"}]}`: {Sort: sortFlag{[]string{"$title:text:desc", "time:time", "$score"}}},
		`{"group":{"field":"model"}}`:                                                {GroupBy: "model"},
		`{"filter":{},"stats":["n"],"ranges":{"n":[1,2.0,9007199254740993]}}`:        {Stats: []string{"n"}, Ranges: []string{"n=1,2.0,9007199254740993"}},
		`{"boost":[{"field":"sales"},{"field":"$at","weight":0,"half_life":"30d"}]}`: {Boost: []string{"sales", "$at~30d^0"}},
		`{"boost":[{"filter":{"id":{"$prefix":"a"}},"factor":0.5},{"field":"a^b"}]}`: {Boost: []string{"id^=a^0.5", `{"field": "a^b"}`}},
	} {
		var q core.Query
		if err := flags.apply(&q); err != nil {
			t.Fatal(err)
		}
		sent, _ := wire.MarshalRequest(q)
		read, err := wire.Decode[core.Query](sent)
		if again, _ := wire.MarshalRequest(read); err != nil || string(again) != want {
			t.Errorf("got %s, %v, want %s", again, err, want)
		}
	}
}

func TestMalformedOrderFlagsAreRefused(t *testing.T) {
	for _, flags := range []orderFlags{
		{Boost: []string{"kind=doc"}}, {Boost: []string{"sales^much"}}, {Boost: []string{`{"factr": 2}`}},
		{Ranges: []string{"50,100"}}, {Ranges: []string{"price=cheap"}},
	} {
		if err := flags.apply(new(core.Query)); err == nil {
			t.Errorf("%+v was accepted", flags)
		}
	}
}

func FuzzOrderFlags(f *testing.F) {
	f.Add("price>=5^2")
	f.Add("price=1,2:desc")
	f.Fuzz(func(_ *testing.T, text string) {
		for _, flags := range []orderFlags{{Boost: []string{text}}, {Ranges: []string{text}}, {Sort: sortFlag{[]string{text}}}} {
			_ = flags.apply(new(core.Query)) // It must only not panic.
		}
	})
}

package feed

import (
	"crypto/rand"
	"fmt"
	"testing"
)

// withQuota starts a feed whose scopes have quotas.
func withQuota(t *testing.T, sources, bytes int64, test func(*fixture)) {
	withFeed(t, Options{}, func(r *fixture) {
		r.settings.MaxSources, r.settings.MaxBytes = sources, bytes
		r.restart()
		r.start()
		test(r)
	})
}

// bulky returns a message of about 26 KB that compresses badly.
func bulky(id string) string {
	text := "hello zq" + id
	for range 1000 {
		text += " " + rand.Text()
	}
	return fmt.Sprintf(`{"type":"message","id":%q,"text":%q}`, id, text)
}

func TestAScopeOverItsQuotaIsRefusedUntilExcisionsMakeRoom(t *testing.T) {
	withQuota(t, 2, 0, func(r *fixture) {
		r.add(message("", "a"), message("", "b"))
		r.expect("a b @2")
		r.add(message("", "c"), message("", "d"), excise("a"))
		r.expect("!over_quota")
		r.expectCoverage(Unavailable, 2, 3, "over_quota")
		r.wait(r.settings.EraseWithin)
		r.equal("a stored", r.stores("a"), false)
		r.equal("c stored", r.stores("c"), false)
		r.add(excise("d"))
		r.expect("b c @6")
	})
}

func TestNoRemovalWaitsBehindAWriteThatAQuotaRefused(t *testing.T) {
	for name, event := range map[string]string{"excise": excise("a"), "remove": removeEvent, "destroy": destroyEvent, "begin": begin("next")} {
		t.Run(name, func(t *testing.T) {
			withQuota(t, 1, 0, func(r *fixture) {
				r.add(message("", "a"))
				r.add(messages("", "m", 2)...)
				r.expect("!over_quota")
				r.add(append([]string{event}, messages("", "n", 2)...)...)
				r.wait(r.settings.EraseWithin)
				r.equal("the removed message stored", r.stores("a"), false)
				r.equal("a refused message stored", r.stores("n1"), false)
			})
		})
	}
}

func TestARebuildIsNotChargedForTheBytesThatItReplaces(t *testing.T) {
	withQuota(t, 0, 35_000, func(r *fixture) {
		r.add(bulky("a"))
		r.expect("a @1")
		r.add(begin("next"), bulky("b"))
		r.expect("b @3")
		r.add(bulky("c"))
		r.expect("!over_quota")
	})
}

func TestACommandGoesOnOnceTheQuotaIsRaised(t *testing.T) {
	withQuota(t, 1, 0, func(r *fixture) {
		r.add(messages("", "m", 2)...)
		r.expect("!over_quota")
		r.settings.MaxSources = 2
		r.restart()
		r.index()
		r.expect("m0 m1 @2")
	})
}

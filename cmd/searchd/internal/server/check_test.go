package server

import "testing"

func TestHealthStatusAndCheckFollowAnErasure(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(words("kept", "r", "tea"), words("gone", "r", "zebra"))
		s.post("compact", object{}).ok()
		s.post("delete", object{"source": "gone"}).ok()
		s.do("GET", "/healthz", nil).has("busy", "true")
		s.get("status").has("erasure.pending", "true")
		s.post("check", object{"find": "zebras"}).has("ok", "true").has("found.0.removed", "1")
		s.post("compact", object{}).has("erasure.pending", "false")
		s.do("GET", "/healthz", nil).has("busy", "false")
		s.post("check", object{"find": "zebras"}).has("found", "[]")
		s.post("check", object{"find": ""}).invalid("find")
	})
}

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"searchd/internal/testkit/testenv"
)

// makeMail writes a mailbox, and prints each message with what Python reads in it.
const makeMail = `
import email, email.policy, json, mailbox, sys
from email.message import EmailMessage
samples = {
    "utf-8": "Zoë naïve مرحبا بالعالم नमस्ते दुनिया 🌱", "iso-8859-1": "déjà vu à la forêt", "iso-8859-2": "łyżka źdźbło żółć",
    "koi8-r": "съешь ещё этих булок", "windows-1251": "ґанок їжак євро", "iso-8859-7": "καλημέρα κόσμε φίλε",
    "windows-1255": "שלום עולם טוב", "shift_jis": "日本語 の 表示 ソフト", "iso-2022-jp": "会議 の 資料 です", "euc-kr": "안녕하세요 세계 회의",
    "gb2312": "你好 世界 会议", "big5": "許功蓋 會議 資料",
}
box, out = mailbox.mbox(sys.argv[1]), []
for charset, words in samples.items():
    for cte in "base64", "quoted-printable", "8bit":
        text = "".join(f"From {i} {words} {words} a=b end{i}\n" for i in range(5))
        m = EmailMessage()
        m["Subject"], m["From"], m["Message-ID"] = " ".join([words] * 4), f"{words} <Ann@x.org>", f"<{len(out)}@x.org>"
        m.set_content(text, charset=charset, cte=cte)
        m.add_alternative("<p>other</p>", subtype="html")
        m.add_attachment(text, filename=words * 3 + ".txt", charset=charset, cte="base64")
        raw = m.as_bytes(policy=email.policy.SMTP)
        box.add(raw.replace(b"\r\n", b"\n"))
        back = email.message_from_bytes(raw, policy=email.policy.default)
        file = next(back.iter_attachments())
        out.append(dict(Raw=list(raw), Subject=str(back["Subject"]), Name=words, Text=back.get_body("plain").get_content(),
                        FileName=file.get_filename(), File=file.get_content()))
box.close()
json.dump(out, sys.stdout)
`

func TestMailFromPythonKeepsEveryWord(t *testing.T) {
	path := filepath.Join(t.TempDir(), "made.mbox")
	python := exec.Command(testenv.Python(t), "-c", makeMail, path)
	python.Stderr = os.Stderr
	printed, err := python.Output()
	if err != nil {
		t.Fatal(err)
	}
	var made []struct {
		Raw                                 []byte
		Subject, Name, Text, FileName, File string
	}
	if err := json.Unmarshal(printed, &made); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	box := mustRead(t, mailboxType, string(content))
	noted(t, strings.Join(box.Notes, "\n"), "")
	if len(box.Documents) != len(made) {
		t.Fatalf("%d documents of %d messages", len(box.Documents), len(made))
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for i, want := range made {
		single, notes := readMessage(t, string(want.Raw))
		noted(t, notes, "")
		for _, d := range append(box.Documents[i:i+1:i+1], single) {
			equal(t, "the title", d.Title, want.Subject)
			equal(t, "the sender", d.Fields["from"], "ann@x.org")
			equal(t, "the sender's name", d.Fields["from_name"], want.Name)
			equal(t, "the text", words(d.Text), words(want.Text))
			equal(t, "the attachment's name", d.Attachments[0].Name, want.FileName)
			equal(t, "the attachment", string(d.Attachments[0].Content), want.File)
		}
	}
}

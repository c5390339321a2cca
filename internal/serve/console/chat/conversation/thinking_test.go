package conversation

import "testing"

func TestThinkingIsDropped(t *testing.T) {
	for reply, want := range map[string]string{
		"\n<think>Hm.</think>\n\nIt is up.":             "It is up.",
		"<thought>a</thought><think>b</think>It is up.": "It is up.",
		"Hm.\n</think>\n\nIt is up.":                    "It is up.",
		"<thi":                                          "",
		"<think>Hm, so":                                 "",
		"<core> is up.":                                 "<core> is up.",
		"Write\n<think>\n</think>":                      "Write\n<think>\n</think>",
	} {
		if got := withoutThinking(reply); got != want {
			t.Errorf("%q gives %q, want %q", reply, got, want)
		}
	}
}

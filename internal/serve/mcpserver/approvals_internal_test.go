package mcpserver

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTicketsExpireAndAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a approvals
		timely, late := a.issue("plan"), a.issue("plan")
		time.Sleep(approvalLife - time.Second)
		if !a.redeem(timely, "plan") {
			t.Error("a timely ticket was refused")
		}
		time.Sleep(time.Second)
		if a.redeem(late, "plan") {
			t.Error("a late ticket was taken")
		}
		for range 3 * maxQuestions {
			a.issue("plan")
		}
		if len(a.asked) != maxQuestions {
			t.Errorf("%d questions are kept", len(a.asked))
		}
	})
}

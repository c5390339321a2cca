package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lumics-mcp/lumics-mcp/internal/base/fault"
	"github.com/lumics-mcp/lumics-mcp/internal/change"
	"github.com/lumics-mcp/lumics-mcp/internal/change/policy"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// LeaveMaintenanceFlag sets Setup.LeaveMaintenance.
const LeaveMaintenanceFlag = "leave-maintenance"

// transition gives a profile's keeper as it will be after a change.
type transition func(before keeper) keeper

// handover is what a change to a profile means for the open maintenance windows.
type handover struct {
	from keeper
	// kept has a sentence for each window that can still be ended afterwards.
	kept []string
	// stranded are those for which the profile loses an ability that no other makes up for.
	stranded []change.OpenWindow
}

func (s Setup) keeperAfter(a Answers, identity Identity) transition {
	return func(before keeper) keeper {
		if a.Method == Demo {
			return keeper{}
		}
		return keeper{cfg: s.configOf(a), company: identity.companyID, until: identity.Expires, scheduled: before.scheduled}
	}
}

// planHandover asks Lumics nothing unless a window is open at the profile's address.
func (s Setup) planHandover(ctx context.Context, next transition) (h handover) {
	profiles := signedIn(s.Config.ConfigDir)
	own := slices.IndexFunc(profiles, func(cfg config.Config) bool { return cfg.Profile == s.Config.Profile })
	if own < 0 {
		return h
	}
	cfg := profiles[own]
	open, _ := change.OpenWindows(cfg.ConfigDir, time.Now) // No profile can end what a damaged journal holds, and doctor names that.
	if open = slices.DeleteFunc(open, func(w change.OpenWindow) bool { return !w.At(cfg.BaseURL) }); len(open) == 0 {
		return h
	}
	h.from = keeperOf(ctx, s.Machine, cfg)
	after := next(h.from)
	others := sync.OnceValue(func() (found []keeper) {
		for _, other := range profiles {
			if other.Profile != cfg.Profile && other.BaseURL == cfg.BaseURL && policy.MayTend(other) {
				found = append(found, keeperOf(ctx, s.Machine, other))
			}
		}
		return found
	})
	for _, w := range open {
		had, has := h.from.abilitiesFor(w), after.abilitiesFor(w)
		if has.include(had) {
			if has.include(canEnd) {
				h.kept = append(h.kept, fmt.Sprintf("%s This profile can still end it.", w))
			}
		} else if heir := slices.IndexFunc(others(), func(k keeper) bool { return k.abilitiesFor(w).include(had | canEnd) }); heir >= 0 {
			h.kept = append(h.kept, fmt.Sprintf("%s The profile %s can still end it.", w, others()[heir].cfg.Profile))
		} else {
			h.stranded = append(h.stranded, w)
		}
	}
	return h
}

// sentences follows each stranded window with what becomes of it.
func (h handover) sentences(fate string) (all []string) {
	for _, w := range h.stranded {
		all = append(all, w.String()+" "+fate)
	}
	return all
}

// obstacle is why the profile cannot end the stranded windows, with the remedy, or nil.
func (h handover) obstacle() error {
	switch cfg := h.from.cfg; {
	case fault.Is(h.from.failure, fault.Unauthorized, fault.NotConfigured):
		return fmt.Errorf("%s\nSign in to the company of that maintenance first, with `%s`", Explain(h.from.failure), cfg.Command("login"))
	case h.from.failure != nil:
		return tryAgain(h.from.failure)
	case !policy.MayTend(cfg):
		return fmt.Errorf("The profile may not change devices.\nAllow that first, with `%s --allow-writes --toolsets all`", cfg.Command("setup"))
	}
	return nil
}

func tryAgain(err error) error { return errors.New(Explain(err) + "\nTry again") }

func (s Setup) refusal(h handover, cause error) error {
	lead, command, separator := "the profile is unchanged, because", "the command with", "\n"
	if s.InConsole {
		lead, command, separator = "The profile must stay as it is, or", s.Config.Command("logout"), " "
	}
	windows := separator + strings.Join(h.sentences("It cannot be ended now."), separator) + separator
	return fmt.Errorf("%s maintenance would be left with nothing to end it.%s%w. "+
		"Or take the devices out of maintenance in Lumics yourself, and run %s --%s", lead, windows, cause, command, LeaveMaintenanceFlag)
}

func (h handover) endStranded(ctx context.Context) error {
	changes := h.from.changes
	changes.Jobs = change.NewJobs()
	defer changes.Jobs.Close()
	var ids []string
	for _, w := range h.stranded {
		ids = append(ids, w.ID)
	}
	if err := changes.EndWindows(ctx, h.from.cfg, ids...); err != nil {
		return tryAgain(err)
	}
	return nil
}

// handOver must succeed before a change to a profile is saved. It ends the windows that the change would strand, and says what became of each that is open.
func (s Setup) handOver(ctx context.Context, next transition) (said []string, _ error) {
	return s.carryOut(ctx, s.planHandover(ctx, next))
}

func (s Setup) carryOut(ctx context.Context, h handover) (said []string, _ error) {
	if h.stranded == nil || s.LeaveMaintenance {
		return append(h.kept, h.sentences("It is left as it is, and nothing may end it.")...), nil
	}
	if err := h.obstacle(); err != nil {
		return nil, s.refusal(h, err)
	}
	if s.Agree != nil {
		if err := s.Agree(strings.Join(h.sentences("After this change, nothing could be relied on to end it."), "\n\n")); err != nil {
			return nil, err
		}
	}
	ended := h.sentences("It has now been ended, since nothing could be relied on to end it afterwards.")
	if err := h.endStranded(ctx); err != nil {
		return nil, s.refusal(h, err)
	}
	return append(h.kept, ended...), nil
}

// PreviewHandover says what saving the answers would do to open maintenance windows.
func (s Setup) PreviewHandover(ctx context.Context, a Answers, identity Identity) Outcome {
	return s.preview(ctx, s.keeperAfter(a, identity))
}

// PreviewLogout says what Logout would do to open maintenance windows.
func (s Setup) PreviewLogout(ctx context.Context) Outcome {
	return s.preview(ctx, func(keeper) keeper { return keeper{} })
}

func (s Setup) preview(ctx context.Context, next transition) (outcome Outcome) {
	h := s.planHandover(ctx, next)
	outcome.warn(h.kept)
	switch err := h.obstacle(); {
	case h.stranded == nil || s.LeaveMaintenance:
		outcome.warn(h.sentences("It would be left as it is."))
	case err != nil:
		outcome.Add(Failed, "%v", s.refusal(h, err))
	default:
		outcome.warn(h.sentences("It would be ended first."))
	}
	return outcome
}

// HowToEnd is the remedy for an overdue window, which may be of another tenant than cfg's.
func HowToEnd(cfg config.Config, w change.OpenWindow) string {
	where := "company " + w.Company
	if !w.At(cfg.BaseURL) {
		where += " at another Lumics address"
	}
	return fmt.Sprintf("Run `lumics-mcp sync` with a profile that is signed in to %s, and may change devices.", where)
}

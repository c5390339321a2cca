package tools

import (
	"strings"

	"github.com/lumics-mcp/lumics-mcp/internal/base/remedy"
	"github.com/lumics-mcp/lumics-mcp/internal/config"
)

// advice words each remedy. {} stands for its subject.
var advice = [remedy.Count]string{
	remedy.AuditAddresses:       "Check with lumics_audit_ipam.",
	remedy.CheckRevoked:         "If lumics_get_me is now refused, the tokens were revoked.",
	remedy.FindChange:           "lumics_list_changes shows those that it has.",
	remedy.FindCompany:          "lumics_list_companies has them all.",
	remedy.FindComponent:        "lumics_list_components lists its components.",
	remedy.FindComponentType:    "lumics_list_component_types has them all.",
	remedy.FindDevice:           "Find the device with lumics_list_devices.",
	remedy.FindMetric:           "lumics_list_metrics shows this tenant's metrics.",
	remedy.FindModule:           "lumics_list_metrics shows the modules that this tenant has.",
	remedy.FindInterfaces:       "lumics_list_components takes where, such as ifAlias~TEXT.",
	remedy.FindOwnUser:          "lumics_get_me shows your own.",
	remedy.FindProblem:          "lumics_get_overview and lumics_find_events give ids.",
	remedy.FindRule:             "lumics_list_rules shows them.",
	remedy.InspectDevice:        "lumics_inspect_device tells.",
	remedy.ListAddresses:        "lumics_list_ipaddresses lists a subnet's.",
	remedy.ListItems:            "Give itemId; lumics_get_device_metrics shows them.",
	remedy.ListSteps:            "lumics_list_changes with where id={} and fields steps has them all.",
	remedy.ResumeJob:            "lumics_control_job resumes it, as does the same request again.",
	remedy.SetUnit:              "LUMICS_METRIC_ROLES can set the unit.",
	remedy.StopJob:              "Stop it with lumics_control_job, or wait for its end.",
	remedy.VerifyWork:           "15 minutes after its end, lumics_verify_change with changeId {} checks the work.",
	remedy.WatchJob:             "lumics_list_changes shows its progress.",
	remedy.LookAgain:            "Do not repeat it yet: lumics_list_changes looks again (changeId {}).",
	remedy.NameComponents:       "lumics_list_components names them, given the itemType as componentType and this deviceId.",
	remedy.NameMetrics:          "LUMICS_METRIC_ROLES can name yours, and lumics_list_metrics shows this tenant's metrics.",
	remedy.Sync:                 "`{sync} --install` keeps looking.",
	remedy.NarrowScope:          "Ask about fewer devices, with where, or raise LUMICS_MAX_CONCURRENCY.",
	remedy.RankComponents:       "lumics_check_health with an area ranks them all.",
	remedy.RankOrReadOne:        "lumics_get_metric_summary ranks devices by another route, and lumics_get_device_metrics reads one.",
	remedy.RankAllInstead:       "Raise LUMICS_CALL_TIMEOUT_MS or LUMICS_MAX_CONCURRENCY, ask for fewer dataPoints, or use lumics_get_metric_summary, which covers all.",
	remedy.RankAllOrNarrow:      "lumics_get_metric_summary ranks all devices; or narrow the question.",
	remedy.ReadAnyModule:        "lumics_get_device_metrics reads any module, a device at a time.",
	remedy.ReadEarlierValues:    "Read the record; lumics_list_changes with fields [] has its earlier values.",
	remedy.ReadOtherModules:     "lumics_get_device_metrics reads its other modules.",
	remedy.ReadSeries:           "Read it with lumics_get_device_metrics.",
	remedy.SeeAllComponentTypes: "lumics_list_component_types has every possible one.",
	remedy.UndoAsAnotherRole:    "The journal keeps the record: someone whose role may create can run `lumics-mcp undo {}` with this config folder, or copy it from lumics_list_changes.",
}

// needsTool reports whether only a caller of tools can follow a remedy.
func needsTool(action remedy.Action) bool { return strings.Contains(advice[action], Prefix) }

// adviser returns a function that puts a remedy into words for whoever has some settings. They are empty for none, and for one that this person has no way to follow.
func adviser(cfg config.Config) func(remedy.Remedy) string {
	return func(r remedy.Remedy) string {
		switch {
		case r.Action == remedy.RaiseLimit && cfg.Offers(r.Subject):
			return "Raising " + cfg.Name(r.Subject) + " allows more."
		case r.Action == remedy.ChooseFolder:
			return cfg.Name("FILES_DIR") + " chooses the folder."
		case cfg.Surface == config.Extension:
			if words, differs := adviceInExtension[r.Action]; differs {
				return words
			}
		}
		return strings.NewReplacer("{}", r.Subject, "{sync}", cfg.Command("sync")).Replace(advice[r.Action])
	}
}

// adviceInExtension stands in for the advice that names a command or a variable.
var adviceInExtension = map[remedy.Action]string{
	remedy.NarrowScope:       "Ask about fewer devices, with where.",
	remedy.NameMetrics:       advice[remedy.FindMetric],
	remedy.RankAllInstead:    "Ask for fewer dataPoints, or use lumics_get_metric_summary, which covers all.",
	remedy.SetUnit:           "",
	remedy.Sync:              "",
	remedy.UndoAsAnotherRole: "The journal keeps the record: copy it from lumics_list_changes for someone whose role may create.",
}

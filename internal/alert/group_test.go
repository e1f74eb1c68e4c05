package alert_test

import "testing"

func TestAnInstanceThatIsDown(t *testing.T) {
	cases{
		"all is well":        {lines("voter: leads follows follows", "head: leads follows", "hand: up up up"), nil},
		"crashed":            {lines("hand: up crashed"), lines("critical down hand@h2: status 1")},
		"unhealthy":          {lines("hand: sick up"), lines("critical down hand@h1: no answer")},
		"stopped":            {lines("hand: stopped"), lines("critical down hand@h1: stopped")},
		"not installed":      {lines("hand: absent"), lines("critical down hand@h1: it is not installed")},
		"in the pack's name": {lines("head: leads crashed"), lines("warning head_down head@h2: status 1")},
		"on its way up":      {lines("hand: starting"), nil},
		"in a crash loop":    {lines("hand: looping"), lines("critical down hand@h1: starting")},
		"on its way out":     {lines("hand: up crashed+departing"), nil},
		"the gravest first":  {lines("head: crashed leads", "worker: up sick"), lines("critical down worker@h2: no answer", "warning head_down head@h1: status 1")},
	}.run(t)
}

func TestAnOperationExcusesOnlyWhatItHasInHand(t *testing.T) {
	cases{
		"a step":                 {lines("busy", "hand: sick+handled crashed"), lines("critical down hand@h2: status 1")},
		"what is yet to start":   {lines("busy", "hand: stopped absent"), nil},
		"a failed first install": {lines("new", "hand: stopped absent crashed"), lines("critical down hand@h3: status 1")},
		"a voter's turn":         {lines("busy", "voter: follows follows stopped+handled"), nil},
		"a handover":             {lines("busy", "head: follows+handled follows"), nil},
	}.run(t)
}

func TestAQuorum(t *testing.T) {
	const (
		tight = " members are up: one more failure loses the majority"
		lost  = " members are up: that is no majority"
	)
	cases{
		"of one is not at risk for ever": {lines("voter: leads"), nil},
		"of two is not at risk for ever": {lines("voter: leads follows"), nil},
		"with one to spare":              {lines("voter: leads follows follows follows crashed"), lines("warning voter_down voter@h5: status 1")},
		"with none to spare":             {lines("voter: leads follows crashed"), lines("critical quorum voter: 2 of 3"+tight, "warning voter_down voter@h3: status 1")},
		"lost, which is why the rest are unhealthy and nobody leads": {
			lines("voter: sick crashed crashed"),
			lines("critical quorum voter: 0 of 3"+lost, "warning voter_down voter@h2: status 1", "warning voter_down voter@h3: status 1"),
		},
		"lost although enough run": {
			lines("voter: sick sick crashed"),
			lines("critical quorum voter: 0 of 3"+lost, "warning voter_down voter@h1: no answer", "warning voter_down voter@h2: no answer", "warning voter_down voter@h3: status 1"),
		},
		"of one that is down is one alert": {lines("voter: sick"), lines("critical voter_down voter@h1: no answer")},
		"has no seat for a newcomer":       {lines("voter: leads follows follows crashed+unseated"), lines("warning voter_down voter@h4: status 1")},
		"counts one that is leaving":       {lines("voter: leads follows crashed+departing"), lines("critical quorum voter: 2 of 3" + tight)},
	}.run(t)
}

func TestNoLeader(t *testing.T) {
	cases{
		"all follow":               {lines("head: follows follows"), lines("critical leaderless head")},
		"no failover":              {lines("head: crashed follows"), lines("critical leaderless head", "warning head_down head@h1: status 1")},
		"the only one is down":     {lines("head: crashed"), lines("critical head_down head@h1: status 1")},
		"the only one follows":     {lines("head: follows"), lines("critical leaderless head")},
		"one has not told":         {lines("head: up follows"), nil},
		"one is starting":          {lines("head: starting follows"), nil},
		"a component has no roles": {lines("hand: follows follows"), nil},
	}.run(t)
}

func TestMaintenanceSilencesAHostButNotAnOutage(t *testing.T) {
	cases{
		"a process":        {lines("hand: up crashed+resting"), nil},
		"an agent":         {lines("hand: up up+offline+resting"), nil},
		"only that host":   {lines("hand: crashed stopped+resting"), lines("critical down hand@h1: status 1")},
		"a tight quorum":   {lines("voter: leads follows stopped+resting"), nil},
		"every instance":   {lines("voter: stopped+resting stopped+resting", "head: stopped+resting stopped+resting"), nil},
		"a resting leader": {lines("head: leads+resting follows"), nil},
		"a lost quorum":    {lines("voter: sick stopped+resting stopped+resting"), lines("critical quorum voter: 0 of 3 members are up: that is no majority")},
		"no successor":     {lines("head: leads+offline+resting follows"), lines("critical leaderless head")},
	}.run(t)
}

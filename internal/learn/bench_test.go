package learn

import "testing"

// testdata/oracle.py times LightGBM and scikit-learn on the same table.
func wide() table { return newTable(20000, 400, 0.3) }

func BenchmarkBoost(b *testing.B) {
	t := wide()
	for b.Loop() {
		Boost(Bin(t.x), Task{Loss: Logistic, Y: t.class}, Boosting{Rounds: 300})
	}
}

func BenchmarkCrossBoost(b *testing.B) {
	t := wide()
	for b.Loop() {
		trial := CrossBoost(Bin(t.x), Task{Loss: Logistic, Y: t.class}, stratified(t.class, 5), Boosting{})
		b.ReportMetric(trial.Loss, "loss")
		b.ReportMetric(float64(trial.Best.Rounds), "rounds")
	}
}

func BenchmarkForest(b *testing.B) {
	t := wide()
	for b.Loop() {
		Forest(Bin(t.x), Task{Y: t.class}, Bagging{})
	}
}

func BenchmarkCrossLinear(b *testing.B) {
	t := wide()
	for b.Loop() {
		trial := CrossLinear(Scale(t.x, nil, Ranks), Task{Loss: Logistic, Y: t.class}, stratified(t.class, 5))
		b.ReportMetric(trial.Loss, "loss")
	}
}

func BenchmarkScore(b *testing.B) {
	t := newTable(4000, 400, 0.3)
	trees := Boost(Bin(t.x), Task{Loss: Logistic, Y: t.class}, Boosting{Rounds: 300})
	for i := 0; b.Loop(); i++ {
		trees.Score(t.x[i%len(t.x)])
	}
}

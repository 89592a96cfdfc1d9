from tests.oracles.rust_launches.judge import Trial


def test_the_verdicts_are_what_the_program_sends(project):
    trial = Trial(project, seed=0, count=80)
    arrivals, reported = trial.arrivals(), trial.reported()
    assert not trial.disagreements(arrivals, reported)
    # The judge notices silence, and it notices noise.
    assert trial.disagreements(arrivals, set())
    assert trial.disagreements(arrivals, set(range(80)))


def test_the_casts_compile_and_cure(project):
    trial = Trial(project, seed=2, count=30)
    before = trial.reported()
    project.run("check", "--fix", "--unsafe-fixes", "main.rs")
    after = trial.reported()
    assert after < before
    assert not trial.disagreements(trial.arrivals(), after)

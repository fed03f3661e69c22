from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.schedule import Phase, Schedule

counts = st.integers(0, 6)


@given(counts, counts, counts)
def test_epochs_follow_algorithm_1(generator, discriminator, rounds):
    schedule = Schedule(generator, discriminator, rounds)
    assert [schedule.phase(epoch + 1) for epoch in range(schedule.epochs)] == (
        [Phase.GENERATOR_PRETRAINING] * generator
        + [Phase.DISCRIMINATOR_PRETRAINING] * discriminator
        + [Phase.ADVERSARIAL_GENERATOR, Phase.ADVERSARIAL_DISCRIMINATOR] * rounds
    )


@given(counts, counts, counts)
def test_a_round_counts_once_its_generator_epoch_has_begun(generator, discriminator, rounds):
    schedule = Schedule(generator, discriminator, rounds)
    phases = [schedule.phase(epoch + 1) for epoch in range(schedule.epochs)]
    for epoch in range(schedule.epochs + 1):
        assert schedule.rounds_begun(epoch) == phases[:epoch].count(Phase.ADVERSARIAL_GENERATOR)

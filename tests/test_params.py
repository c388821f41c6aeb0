from dataclasses import replace

from okt_core.params import Params, check_params, merge


def test_one_training_setting_leaves_the_others_of_its_section_alone():
    changed, default = check_params({"tracer": {"training": {"epochs": 2}}}, "settings"), Params()
    assert changed.tracer.training == replace(default.tracer.training, epochs=2)
    assert replace(changed, tracer=default.tracer) == default


def test_full_marks_can_be_set_for_problems_whose_ids_are_numbers():
    merge(document := {}, {"log.max_score": {1: 5, "1.2": 10}, "log.max_score.hw.3": 20})
    assert check_params(document, "--set").log.max_score == {"1": 5, "1.2": 10, "hw.3": 20}

from dataclasses import replace

from okt_core.params import Params, check_params


def test_one_training_setting_leaves_the_others_of_its_section_alone():
    changed, default = check_params({"tracer": {"training": {"epochs": 2}}}, "settings"), Params()
    assert changed.tracer.training == replace(default.tracer.training, epochs=2)
    assert replace(changed, tracer=default.tracer) == default

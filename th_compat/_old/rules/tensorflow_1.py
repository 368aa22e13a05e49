"""The doctor reports this. There is nothing for the runner to do."""

from th_compat._old.releases import any_release
from th_compat._old.rule import Rule, each

rule = Rule(__name__)
rule.change(
    any_release("TensorFlow 2.0"),
    "`tf.Session` and `tf.summary.FileWriter` existed.",
    advice="Import tensorflow.compat.v1 as tf, or log with torch.utils.tensorboard.",
    shown_by=each("tensorflow", "Session Summary placeholder contrib summary.FileWriter"),
)

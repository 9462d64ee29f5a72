import pytest

pytest.register_assert_rewrite("tests.host.agents.unruly.conversation")

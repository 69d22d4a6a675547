import bpy
import footwork
import pytest
from support import rigs, stage


@pytest.fixture(scope="session", autouse=True)
def registered():
    footwork.register()


@pytest.fixture(autouse=True)
def scene(registered):
    return stage.fresh_scene()


@pytest.fixture
def rig(scene):
    return stage.load_character("mannequin")[0]


@pytest.fixture(scope="session")
def rigify_file(registered, tmp_path_factory):
    stage.fresh_scene()
    rigs.generate_rigify()
    path = str(tmp_path_factory.mktemp("rigify") / "rigify.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    return path


@pytest.fixture
def rigify(rigify_file, scene):
    bpy.ops.wm.open_mainfile(filepath=rigify_file)
    return bpy.context.object


@pytest.fixture
def reopen(tmp_path):
    """Saves the file and opens it again. Returns the active object."""

    def run():
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
        return bpy.context.view_layer.objects.active

    return run

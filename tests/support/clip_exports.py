"""Writes a recording in centimetres as the kinds of file that Blender's own exporters do not make."""

import base64
import json

import numpy as np
from scipy.spatial.transform import Rotation

_Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
_FBX_SECOND = 46186158000


def _channels(recording):
    """Returns the joints' offsets, the root's places, and the (frame) local rotation of each joint. Y is up."""
    parents = np.array(recording.skeleton.parents)
    turns = _Y_UP @ recording.turns @ _Y_UP.T
    local = np.where((parents < 0)[:, None, None], turns, turns[:, parents].swapaxes(2, 3) @ turns)
    rotations = [Rotation.from_matrix(each) for each in local.swapaxes(0, 1)]
    return recording.skeleton.links @ _Y_UP.T, recording.heads[:, 0] @ _Y_UP.T, rotations


def gltf(recording, path, has_skin, travels=None):
    """`travels` has for each animation the metres that a node above the skeleton goes."""
    skeleton = recording.skeleton
    links, places, rotations = _channels(recording)
    buffers, accessors = [], []

    def accessor(values, kind):
        data = np.asarray(values, "<f4").tobytes()
        buffers.append(
            {"byteLength": len(data), "uri": f"data:application/gltf-buffer;base64,{base64.b64encode(data).decode()}"}
        )
        accessors.append({"bufferView": len(accessors), "componentType": 5126, "count": len(values), "type": kind})
        return len(accessors) - 1

    nodes = [
        {"name": name, "translation": (link / 100).tolist()} | ({"children": list(below)} if below else {})
        for name, link, below in zip(skeleton.names, links, skeleton.children, strict=True)
    ]
    nodes += [{"name": "Rig", "children": [0]}, {"name": "Carrier", "children": [len(nodes)]}]
    times = accessor(np.arange(len(places)) / recording.rate, "SCALAR")
    body = [(0, "translation", accessor(places / 100, "VEC3"))]
    body += [(bone, "rotation", accessor(each.as_quat(), "VEC4")) for bone, each in enumerate(rotations)]
    animations = []
    for name, metres in (travels or {"Take": 0}).items():
        carried = (len(nodes) - 1, "translation", accessor(np.linspace((0, 0, 0), (metres, 0, 0), len(places)), "VEC3"))
        targets = [*body, carried] if metres else body
        channels = [
            {"sampler": at, "target": {"node": node, "path": kind}} for at, (node, kind, _) in enumerate(targets)
        ]
        samplers = [{"input": times, "output": output} for *_, output in targets]
        animations.append({"name": name, "channels": channels, "samplers": samplers})
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [len(nodes) - 1]}],
        "nodes": nodes,
        "animations": animations,
        "accessors": accessors,
        "bufferViews": [{"buffer": at, "byteLength": each["byteLength"]} for at, each in enumerate(buffers)],
        "buffers": buffers,
    }
    path.write_text(json.dumps(document | ({"skins": [{"joints": list(range(len(skeleton)))}]} if has_skin else {})))
    return path


def ascii_fbx(recording, path):
    skeleton = recording.skeleton
    links, places, rotations = _channels(recording)
    times = ",".join(str(round(frame / recording.rate * _FBX_SECOND)) for frame in range(len(places)))
    objects = ['AnimationStack: 1, "AnimStack::Take", "" {\n}', 'AnimationLayer: 2, "AnimLayer::Base", "" {\n}']
    connections = ['"OO",2,1']
    for bone, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        model = 100 * (bone + 1)
        offset = ",".join(map(str, links[bone]))
        objects += [
            f'Model: {model}, "Model::{name}", "LimbNode" {{\nProperties70: {{\n'
            f'P: "Lcl Translation", "Lcl Translation", "", "A",{offset}\n}}\n}}',
            f'NodeAttribute: {model + 1}, "NodeAttribute::", "LimbNode" {{\nTypeFlags: "Skeleton"\n}}',
        ]
        connections += [f'"OO",{model},{100 * (parent + 1)}', f'"OO",{model + 1},{model}']
        tracks = {"Rotation": np.degrees(np.unwrap(rotations[bone].as_euler("xyz"), axis=0))}
        for at, (kind, values) in enumerate((tracks | ({} if bone else {"Translation": places})).items(), 1):
            node = model + 10 * at
            objects.append(f'AnimationCurveNode: {node}, "AnimCurveNode::{kind[0]}", "" {{\n}}')
            connections += [f'"OO",{node},2', f'"OP",{node},{model}, "Lcl {kind}"']
            for curve, (axis, column) in enumerate(zip("XYZ", values.T, strict=True), node + 1):
                count = len(column)
                objects.append(
                    f'AnimationCurve: {curve}, "AnimCurve::", "" {{\nKeyTime: *{count} {{\na: {times}\n}}\n'
                    f"KeyValueFloat: *{count} {{\na: {','.join(map(str, column))}\n}}\nKeyAttrFlags: *1 {{\na: 4\n}}\n"
                    f"KeyAttrDataFloat: *4 {{\na: 0,0,0,0\n}}\nKeyAttrRefCount: *1 {{\na: {count}\n}}\n}}"
                )
                connections.append(f'"OP",{curve},{node}, "d|{axis}"')
    settings = {"UpAxis": 1, "UpAxisSign": 1, "FrontAxis": 2, "FrontAxisSign": 1, "CoordAxis": 0, "CoordAxisSign": 1}
    lines = [
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\nGlobalSettings: {\nProperties70: {",
        *(f'P: "{name}", "int", "Integer", "",{value}' for name, value in (settings | {"TimeMode": 6}).items()),
        "}\n}\nObjects: {",
        *objects,
        "}\nConnections: {",
        *(f"C: {each}" for each in connections),
        "}\n",
    ]
    path.write_text("\n".join(lines))
    return path

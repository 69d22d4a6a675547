// Usage: node play.mjs FILE RATE. Prints, as JSON, where three.js has every bone on every frame of every clip.
import { readFileSync } from "node:fs";
import validator from "gltf-validator";
import { AnimationMixer, LoopOnce, Texture, TextureLoader, Vector3 } from "three";
import { FBXLoader } from "three/addons/loaders/FBXLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const [path, rate] = process.argv.slice(2);
const bytes = new Uint8Array(readFileSync(path));
// Node can decode no image, and none is needed.
TextureLoader.prototype.load = () => new Texture();
globalThis.self = globalThis.window = globalThis;

async function load() {
  if (path.endsWith(".fbx")) {
    const scene = new FBXLoader().parse(bytes.buffer, "");
    return { scene, animations: scene.animations, errors: [], unit: scene.userData.unitScaleFactor / 100 };
  }
  const { issues } = await validator.validateBytes(bytes, { maxIssues: 0 });
  const loader = new GLTFLoader().register(() => ({ name: "blank", loadTexture: async () => new Texture() }));
  const { scene, animations } = await loader.parseAsync(bytes.buffer, "");
  return { scene, animations, errors: issues.messages.filter((each) => each.severity === 0), unit: 1 };
}

const { scene, animations, errors, unit } = await load();
const nameOf = (node) => node.userData.name ?? node.userData.originalName;
const [bones, meshes, clips] = [[], [], {}];
let facts = null;
scene.traverse((node) => {
  if (node.isBone && !(node.parent.isBone && nameOf(node.parent) === nameOf(node))) bones.push(node);
  if (node.isMesh) meshes.push(node);
  facts = node.userData.footwork_clips ? JSON.parse(node.userData.footwork_clips) : facts;
});

function skin() {
  return meshes.flatMap((mesh) => {
    const count = mesh.geometry.attributes.position.count;
    return Array.from({ length: 40 }, (_, at) => {
      const point = mesh.getVertexPosition(Math.floor((at * count) / 40), new Vector3());
      return mesh.localToWorld(point).multiplyScalar(unit).toArray();
    });
  });
}

for (const clip of animations) {
  const mixer = new AnimationMixer(scene);
  const action = mixer.clipAction(clip).setLoop(LoopOnce).play();
  action.clampWhenFinished = true;
  const joints = [];
  for (let frame = 0; frame <= Math.round(clip.duration * rate); frame++) {
    action.paused = false;
    mixer.setTime(frame / rate);
    scene.updateMatrixWorld(true);
    joints.push(bones.map((bone) => bone.getWorldPosition(new Vector3()).multiplyScalar(unit).toArray()));
  }
  clips[clip.name] = { joints, skin: skin() }; // which is on its last frame
  mixer.stopAllAction();
}
const parents = Object.fromEntries(bones.map((bone) => [nameOf(bone), bone.parent.isBone ? nameOf(bone.parent) : ""]));
console.log(JSON.stringify({ errors, parents, facts, clips }));

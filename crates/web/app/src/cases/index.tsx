export { Missing as default } from "../ui/Missing";
